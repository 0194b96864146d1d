from mergelab.corpus.store import Corpus
from mergelab.pipeline.jobs import job
from mergelab.studies.ime.text import draw_validation

with job(snakemake):
    given, settings = snakemake.input, snakemake.params.settings
    draw_validation(Corpus(given.corpus, given.split), given.tokenizer, snakemake.output.sentences, **settings)
