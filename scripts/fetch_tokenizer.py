import shutil

from mergelab.files import atomic
from mergelab.pipeline.jobs import job
from mergelab.tokenizer.fetching import fetch_tokenizer

with job(snakemake), atomic(snakemake.output.file) as partial:
    shutil.copyfile(fetch_tokenizer(snakemake.params.settings["spec"]), partial)
