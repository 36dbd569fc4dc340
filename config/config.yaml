study: paper
experiment: null # run only this one, and those that it takes values from
name: null # of the study's directory under results_dir; the study's name by default
results_dir: results
batch_seconds: 25 # of solving per job

# The defaults of every search. See docs/settings.md.
set:
  image: astronaut # the name of a scikit-image sample, a file or a directory
  observed: false # true: the image is already blurred, and there is no truth
  size: null # cut out the central square of this size
  borders: mirror # crop: blur, then drop the margin, as a camera's frame does
  colour: null # true for a dataset, and otherwise false
  voxel_size: null # [Z,Y,X] in µm, for volumes
  dimensions: null # 2, 3 or auto, for the default method
  seed: 0 # null derives it from the image and its degradation
  replicate: 0
  draws: independent # shared: one noise field for all images and replicates

  blur: gaussian # the true blur; each family takes the values that it has
  blur.sigma: 2.0
  blur.radius: 4.0
  blur.alpha: 3.0
  blur.beta: 3.0
  blur.aspect: 0.5
  blur.length: 9.0
  blur.side: 5.0
  blur.angle: 30.0
  blur.numerical_aperture: 1.3
  noise: gaussian
  noise.sd: 0.01

  psf: gaussian # the family to search; `truth` is the true blur
  criterion: holdout
  solver: gapg
  search: grid
  method: null # a label; the criterion's name by default
  refit: true # restore the whole image with the best candidate
  restorer: null # the solver for that, if not the one that was searched
  keep_images: false
  metrics: [] # further ones, from metric/
  alignment: auto # how a dataset's images are compared
