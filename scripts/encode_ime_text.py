from mergelab.corpus.store import Corpus
from mergelab.ime.text import encode_training_text
from mergelab.jobs import job

with job(snakemake):
    given = snakemake.input
    encode_training_text(Corpus(given.corpus, given.split), given.tokenizer, snakemake.output.tokens)
