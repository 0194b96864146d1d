from mergelab.findings import gather_findings
from mergelab.jobs import job

with job(snakemake):
    gather_findings(snakemake.input.blocks, snakemake.output.findings, **snakemake.params.settings)
