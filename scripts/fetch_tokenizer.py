import shutil

from mergelab.evaluation.fetching import fetch_tokenizer
from mergelab.files import atomic
from mergelab.jobs import job

with job(snakemake), atomic(snakemake.output.file) as partial:
    shutil.copyfile(fetch_tokenizer(snakemake.params.settings["spec"]), partial)
