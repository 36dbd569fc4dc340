# Snakemake is not on conda-forge, so conda supplies Python and pip the rest, from the one list of
# dependencies in pyproject.toml.
name: blurfit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - immutables # for Snakemake; pip would have to compile it
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .
