from mergelab.corpus.store import Corpus
from mergelab.ime.text import draw_validation
from mergelab.jobs import job

with job(snakemake):
    given, settings = snakemake.input, snakemake.params.settings
    draw_validation(Corpus(given.corpus, given.split), given.tokenizer, snakemake.output.sentences, **settings)
