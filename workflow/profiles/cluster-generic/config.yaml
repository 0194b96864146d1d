# Any scheduler that has a submit command. As written, the three commands are those of PBS.
#   snakemake --profile profiles/cluster-generic
executor: cluster-generic
# Prints the job's id. Snakemake adds the job's script. `runtime` is in minutes.
cluster-generic-submit-cmd: >-
  qsub -V -j oe -o .snakemake/log -l walltime={resources.runtime}:00
  -l select=1:ncpus={threads}:mem={resources.mem_mb}mb:ngpus={resources.gpu}
# A language model with `device: gpu` asks for one. Where the scheduler knows no GPUs, drop `ngpus` above.
default-resources: {gpu: 0}
cluster-generic-status-cmd: status.sh
cluster-generic-cancel-cmd: qdel
jobs: 100
local-cores: 2
# Each retry has twice the memory and time.
retries: 2
keep-going: true
latency-wait: 60
# Short jobs of one rule are submitted four at a time.
groups: {count_window: windows, measure_fairness: measures}
group-components: {windows: 4, measures: 4}
