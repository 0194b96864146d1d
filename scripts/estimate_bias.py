from itertools import zip_longest

from mergelab.bias.estimating import estimate_bias, write_token_table
from mergelab.bias.outcomes import Scores
from mergelab.files import read_json, write_json
from mergelab.jobs import job

with job(snakemake):
    given, made, settings = snakemake.input, snakemake.output, snakemake.params.settings
    options = {key: settings[key] for key in ("cutoff", "half_width", "min_occurrences")}
    block = {**settings, "heldout_overlap": read_json(given.overlap) if given.overlap else None}
    for name, scores, direct, path in zip_longest(settings["tokenizers"], given.scores, given.direct, made.tables):
        block[name], table = estimate_bias(Scores.load(scores), direct and Scores.load(direct), **options)
        write_token_table(path, table, settings["cutoff"])
    write_json(made.findings, block)
