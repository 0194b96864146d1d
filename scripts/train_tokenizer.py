from pathlib import Path

from mergelab.files import write_json
from mergelab.pipeline.jobs import job
from mergelab.studies.fairness.building import build_tokenizer

with job(snakemake):
    folder = Path(snakemake.output.tokenizer).parent
    fit = build_tokenizer(snakemake.input.training, snakemake.input.judging, folder, snakemake.params.settings)
    write_json(snakemake.output.fit, fit)
