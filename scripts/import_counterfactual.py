from pathlib import Path

from mergelab.bpe.importing import read_vocabulary
from mergelab.jobs import job

with job(snakemake):
    vocab, _ = snakemake.params.files
    read_vocabulary(Path(vocab).parent).save_all(Path(snakemake.output.vocab).parent)
