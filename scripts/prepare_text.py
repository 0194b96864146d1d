from mergelab.corpus.store import Corpus
from mergelab.pipeline.jobs import job
from mergelab.studies.fairness.preparing import prepare_text

with job(snakemake):
    text = snakemake.wildcards.text
    corpus = Corpus(snakemake.input.corpus, snakemake.input.split, None if text == "target" else text)
    prepare_text(corpus, snakemake.output.folder, snakemake.threads, **snakemake.params.settings)
