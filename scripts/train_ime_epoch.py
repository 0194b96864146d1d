from pathlib import Path

from mergelab.lm.batches import Batches
from mergelab.lm.settings import ModelSettings
from mergelab.lm.tokens import TokenFile
from mergelab.lm.training import Trainer
from mergelab.pipeline.jobs import job

with job(snakemake):
    settings, checkpoint = snakemake.params.settings, Path(snakemake.output.checkpoint)
    model = ModelSettings(**settings["model"], checkpoint_seconds=snakemake.resources.checkpoint_seconds)
    batches = Batches(TokenFile(snakemake.input.tokens), model)
    trainer = Trainer(batches, settings["size"], settings["epochs"] * batches.steps_per_epoch, snakemake.threads)
    for previous in snakemake.input.previous:
        trainer.restore(previous)
    trainer.train([(trainer.step + batches.steps_per_epoch, checkpoint)], checkpoint.with_suffix(".unfinished"))
