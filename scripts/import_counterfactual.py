from pathlib import Path

from mergelab.bpe.importing import read_vocabulary
from mergelab.jobs import job

with job(snakemake):
    read_vocabulary(Path(snakemake.input.files[0]).parent).save_all(Path(snakemake.output.vocab).parent)
