scheduler: greedy
keep-going: true
rerun-incomplete: true
# Job names are hashes of settings, inputs and code, so Snakemake's other triggers add nothing.
rerun-triggers: [mtime]
# Snakemake's lock outlives a killed run. The Snakefile takes one that does not.
nolock: true
quiet: [rules, host, reason]
