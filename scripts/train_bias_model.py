from pathlib import Path

from mergelab.lm.batches import Batches
from mergelab.lm.settings import ModelSettings
from mergelab.lm.tokens import TokenFile
from mergelab.lm.training import Trainer
from mergelab.pipeline.jobs import job

with job(snakemake):
    settings, snapshots = snakemake.params.settings, snakemake.output.snapshots
    model = ModelSettings(**settings["model"], checkpoint_seconds=snakemake.resources.checkpoint_seconds)
    batches = Batches(TokenFile(snakemake.input.tokens), model)
    steps = settings["steps"] or batches.steps_per_epoch
    stops = [0, *(steps >> halvings for halvings in reversed(range(settings["evaluations"])))]
    trainer = Trainer(batches, settings["size"] + 2, steps, snakemake.threads)
    trainer.train(list(zip(stops, snapshots, strict=True)), Path(snapshots[0]).with_name("unfinished"))
