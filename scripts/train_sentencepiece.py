from pathlib import Path

from mergelab.corpus.store import Corpus
from mergelab.pipeline.jobs import job
from mergelab.studies.sentencepiece.checking import train_and_save
from mergelab.trainers.sentencepiece.settings import TrainingSettings

with job(snakemake):
    settings = snakemake.params.settings
    corpus = Corpus(snakemake.input.corpus, snakemake.input.split, languages=settings.pop("languages"))
    train_and_save(corpus, TrainingSettings(**settings), Path(snakemake.output.model).parent, snakemake.output.summary)
