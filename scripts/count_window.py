from pathlib import Path

from mergelab.files import write_json
from mergelab.pipeline.jobs import job
from mergelab.studies.window.measuring import measure_tokenizer

with job(snakemake):
    given, made = snakemake.input, snakemake.output
    measures = measure_tokenizer(
        snakemake.wildcards.grid_name,
        counterfactual_folder=Path(given.vocab).parent,
        counted=given.counted,
        heldout=given.heldout,
        gold=given.gold,
        users_model=next((Path(file).parent for file in snakemake.params.files), None),
        model_folder=Path(made.vocab).parent,
        table=made.table,
        **snakemake.params.settings,
    )
    write_json(made.measures, measures)
