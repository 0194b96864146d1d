# SLURM. Downloads and small gathering steps run on the submitting host.
#   snakemake --profile profiles/slurm
executor: slurm
jobs: 100
local-cores: 2
# default-resources: {slurm_account: NAME, slurm_partition: NAME}
# Each retry has twice the memory and time.
retries: 2
keep-going: true
latency-wait: 60
# Short jobs of one rule are submitted four at a time.
groups: {count_window: windows, measure_fairness: measures}
group-components: {windows: 4, measures: 4}
