from pathlib import Path

from mergelab.corpus.store import Corpus
from mergelab.ime.freezing import freeze_benchmark
from mergelab.ime.settings import BenchmarkSettings
from mergelab.jobs import job

with job(snakemake):
    corpus = Corpus(snakemake.input.get("corpus"), snakemake.input.get("split"))
    freeze_benchmark(BenchmarkSettings(**snakemake.params.settings), corpus, Path(snakemake.output.cases).parent)
