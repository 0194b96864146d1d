from mergelab.corpus.store import Corpus
from mergelab.pipeline.jobs import job
from mergelab.studies.ime.text import encode_training_text

with job(snakemake):
    given = snakemake.input
    encode_training_text(Corpus(given.corpus, given.split), given.tokenizer, snakemake.output.tokens)
