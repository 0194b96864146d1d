from mergelab.files import write_json
from mergelab.pipeline.jobs import job
from mergelab.studies.bias.estimating import estimate_bias, write_token_table
from mergelab.studies.bias.outcomes import Scores

with job(snakemake):
    given, made, settings = snakemake.input, snakemake.output, snakemake.params.settings
    entry, table = estimate_bias(
        Scores.load(given.scores), Scores.load(given.direct) if given.direct else None, **settings
    )
    write_token_table(made.table, table, settings["cutoff"])
    write_json(made.entry, entry)
