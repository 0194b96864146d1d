from pathlib import Path

from mergelab.corpus.store import Corpus
from mergelab.jobs import job
from mergelab.spm.settings import TrainingSettings
from mergelab.spm.study import train_and_save

with job(snakemake):
    settings = snakemake.params.settings
    corpus = Corpus(snakemake.input.corpus, snakemake.input.split, languages=settings.pop("languages"))
    train_and_save(corpus, TrainingSettings(**settings), Path(snakemake.output.model).parent, snakemake.output.summary)
