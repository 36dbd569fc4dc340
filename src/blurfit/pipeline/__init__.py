"""The pipeline behind the Snakefile: planning a study, running its jobs and storing results."""
