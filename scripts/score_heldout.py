from pathlib import Path

from mergelab.bias.heldout import score_heldout
from mergelab.bias.occurrences import Finder
from mergelab.bpe.importing import read_vocabulary
from mergelab.jobs import job
from mergelab.lm.tokens import TokenFile

with job(snakemake):
    given = snakemake.input
    finder = Finder(read_vocabulary(Path(given.vocab).parent), **snakemake.params.settings)
    score_heldout(TokenFile(given.tokens), finder, given.snapshots, snakemake.threads).save(snakemake.output.scores)
