from mergelab.files import write_json
from mergelab.pipeline.jobs import job
from mergelab.studies.window.morphology.scoring import prepare_gold

with job(snakemake):
    write_json(snakemake.output.summary, prepare_gold(output=snakemake.output.gold, **snakemake.params.settings))
