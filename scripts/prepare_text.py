from mergelab.corpus.store import Corpus
from mergelab.fairness.preparing import prepare_text
from mergelab.jobs import job

with job(snakemake):
    text = snakemake.wildcards.text
    corpus = Corpus(snakemake.input.corpus, snakemake.input.split, None if text == "target" else text)
    prepare_text(corpus, snakemake.output.folder, snakemake.threads, **snakemake.params.settings)
