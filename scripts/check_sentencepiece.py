from pathlib import Path

from mergelab.corpus.store import Corpus
from mergelab.files import write_json
from mergelab.pipeline.jobs import job
from mergelab.studies.sentencepiece.checking import model_findings

with job(snakemake):
    given, settings = snakemake.input, snakemake.params.settings
    corpus = Corpus(given.corpus, given.split, languages=settings["languages"])
    findings = model_findings(corpus, Path(given.model).parent, given.summary, given.overlap or None, snakemake.threads)
    write_json(snakemake.output.findings, {**settings, **findings})
