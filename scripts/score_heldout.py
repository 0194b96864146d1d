from pathlib import Path

from mergelab.lm.tokens import TokenFile
from mergelab.pipeline.jobs import job
from mergelab.studies.bias.heldout import score_heldout
from mergelab.studies.bias.occurrences import Finder
from mergelab.tokenizer.importing import read_vocabulary

with job(snakemake):
    given = snakemake.input
    finder = Finder(read_vocabulary(Path(given.vocab).parent), **snakemake.params.settings)
    score_heldout(TokenFile(given.tokens), finder, given.snapshots, snakemake.threads).save(snakemake.output.scores)
