from mergelab.corpus.overlap import heldout_overlap
from mergelab.corpus.store import Corpus
from mergelab.files import write_json
from mergelab.pipeline.jobs import job

with job(snakemake):
    write_json(snakemake.output.overlap, heldout_overlap(Corpus(snakemake.input.corpus, snakemake.input.split)))
