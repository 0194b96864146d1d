from pathlib import Path

from mergelab.fairness.building import build_tokenizer
from mergelab.files import write_json
from mergelab.jobs import job

with job(snakemake):
    folder = Path(snakemake.output.tokenizer).parent
    fit = build_tokenizer(snakemake.input.training, snakemake.input.judging, folder, snakemake.params.settings)
    write_json(snakemake.output.fit, fit)
