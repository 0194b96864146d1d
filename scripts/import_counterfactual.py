from pathlib import Path

from mergelab.pipeline.jobs import job
from mergelab.tokenizer.importing import read_vocabulary

with job(snakemake):
    vocab, _ = snakemake.params.files
    read_vocabulary(Path(vocab).parent).save_all(Path(snakemake.output.vocab).parent)
