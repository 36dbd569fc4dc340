# The default method, with no settings, on generated cases. Add dataset=DIRECTORY/manifest.csv
# with the directory that benchmarks/cases.py makes.
experiments:
  - evaluation
