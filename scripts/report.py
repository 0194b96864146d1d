from pathlib import Path

from mergelab.files import read_json
from mergelab.pipeline.jobs import job
from mergelab.pipeline.page import write_report

with job(snakemake):
    given, made = snakemake.input, snakemake.output
    write_report(read_json(given.findings), given.template, made.page, Path(made.figures), Path(made.tables))
