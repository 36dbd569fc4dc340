# Photographs blurred and then cropped, as a camera's frame does. For the figures in the docs, add
# image=DIRECTORY with the directory that benchmarks/photographs.py makes.
set:
  borders: crop
  seed: null
sweep:
  image: [astronaut, camera, chelsea, coffee, coins, grass, gravel, ihc, motorcycle_left, rocket]
experiments:
  - accuracy
  - all_methods
  - families
  - sharp
