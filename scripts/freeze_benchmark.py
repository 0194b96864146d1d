from pathlib import Path

from mergelab.corpus.store import Corpus
from mergelab.pipeline.jobs import job
from mergelab.studies.ime.freezing import freeze_benchmark
from mergelab.studies.ime.settings import BenchmarkSettings

with job(snakemake):
    corpus = Corpus(snakemake.input.get("corpus"), snakemake.input.get("split"))
    freeze_benchmark(BenchmarkSettings(**snakemake.params.settings), corpus, Path(snakemake.output.cases).parent)
