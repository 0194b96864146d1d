from mergelab.counting.dictionary import add_saved
from mergelab.jobs import job

with job(snakemake):
    add_saved(snakemake.input.shards).save(snakemake.output.dictionary)
