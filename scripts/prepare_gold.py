from mergelab.files import write_json
from mergelab.jobs import job
from mergelab.morphology.scoring import prepare_gold

with job(snakemake):
    write_json(snakemake.output.summary, prepare_gold(output=snakemake.output.gold, **snakemake.params.settings))
