from mergelab.corpus.splitting import split_corpus
from mergelab.pipeline.jobs import job

with job(snakemake):
    split_corpus(snakemake.wildcards.corpus, snakemake.input.corpus, snakemake.output.split, snakemake.params.settings)
