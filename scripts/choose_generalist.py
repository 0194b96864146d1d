from pathlib import Path

from mergelab.pipeline.jobs import job
from mergelab.studies.fairness.sweep import choose_generalist

with job(snakemake):
    given, made, settings = snakemake.input, snakemake.output, snakemake.params.settings
    texts = {block: given[text] for block, text in settings["blocks"].items()}
    choose_generalist(given.fits, texts, settings["chosen_on"], made.sweep, Path(made.tokenizer).parent)
