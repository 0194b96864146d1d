from mergelab.corpus.store import Corpus
from mergelab.counting.units import count_units
from mergelab.files import write_json
from mergelab.pipeline.jobs import job

with job(snakemake):
    corpus = Corpus(snakemake.input.corpus, snakemake.input.split, snakemake.wildcards.part)
    write_json(snakemake.output.units, sum(map(count_units, corpus.blocks())))
