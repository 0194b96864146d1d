from mergelab.counting.word_counts import add_saved
from mergelab.pipeline.jobs import job

with job(snakemake):
    add_saved(snakemake.input.shards).save(snakemake.output.dictionary)
