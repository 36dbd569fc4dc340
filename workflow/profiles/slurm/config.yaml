# Used on top of the default profile. Each solve job asks for its own time and memory.
executor: slurm
jobs: 100
local-cores: 2
retries: 2
latency-wait: 60
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5
config:
  - batch_seconds=300
