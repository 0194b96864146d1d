from pathlib import Path

from mergelab.pipeline.jobs import job
from mergelab.studies.window.counterfactual import train_counterfactual

with job(snakemake):
    vocabulary = train_counterfactual(
        snakemake.wildcards.grid_name,
        snakemake.input.dictionary,
        snakemake.input.morphemes,
        **snakemake.params.settings,
    )
    vocabulary.save_all(Path(snakemake.output.vocab).parent)
