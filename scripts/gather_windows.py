from mergelab.files import read_json, write_json
from mergelab.pipeline.jobs import job
from mergelab.studies.window.gathering import join_tables, window_findings, write_frequencies_csv

with job(snakemake):
    given, settings = snakemake.input, snakemake.params.settings
    extras = {name: read_json(given[name]) for name in settings["extras"]}
    block = window_findings(settings, given.measures, given.vocabs, extras)
    write_frequencies_csv(snakemake.output.csv, block)
    join_tables(given.tables, snakemake.output.table)
    write_json(snakemake.output.findings, block)
