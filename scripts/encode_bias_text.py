from pathlib import Path

from mergelab.corpus.store import Corpus
from mergelab.pipeline.jobs import job
from mergelab.studies.bias.encoding import encode_corpus, first_tokens
from mergelab.tokenizer.importing import read_vocabulary

with job(snakemake):
    given, made = snakemake.input, snakemake.output
    vocabulary = first_tokens(read_vocabulary(Path(given.vocab).parent), snakemake.params.settings["size"])
    vocabulary.save(Path(made.tokenizer).parent)
    for part in ("train", "test"):
        encode_corpus(Corpus(given.corpus, given.split, part), vocabulary, made[part])
