"""Every rule's script. The rule's `params.job` names the function to call."""

from mergelab.pipeline.jobs import run_job

run_job(snakemake)
