# All cores, but only as many jobs at once as fit in three quarters of the memory.
#   snakemake --profile profiles/laptop
__use_yte__: true
__definitions__:
  - from psutil import virtual_memory
cores: all
resources:
  mem_mb: ?virtual_memory().total * 3 // 4 // 2**20
  gpu: 1  # models with `device: gpu` take turns
