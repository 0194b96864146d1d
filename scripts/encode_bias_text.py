from pathlib import Path

from mergelab.bias.encoding import encode_corpus, first_tokens
from mergelab.bpe.importing import read_vocabulary
from mergelab.corpus.store import Corpus
from mergelab.jobs import job

with job(snakemake):
    given, made = snakemake.input, snakemake.output
    vocabulary = first_tokens(read_vocabulary(Path(given.vocab).parent), snakemake.params.settings["size"])
    vocabulary.save(Path(made.tokenizer).parent)
    for part in ("train", "test"):
        encode_corpus(Corpus(given.corpus, given.split, part), vocabulary, made[part])
