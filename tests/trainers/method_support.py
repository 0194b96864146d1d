"""Training any method on strings."""

from functools import partial

from mergelab.corpus.blocks import blocks_of
from mergelab.counting.counter import count_words
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.trainers.methods import train
from mergelab.trainers.options import TrainingOptions, TrainingText


def streams_of(documents):
    return [partial(blocks_of, [document.encode() for document in documents])]


def counted(documents, design):
    return count_words(streams_of(documents), PreTokenizer.of(design))


def trained(method, languages, vocab_size, design="multilingual", weights=None, normalization=None, **options):
    """`languages` has a list of documents for each."""
    streams = list(map(streams_of, languages))
    counts = [count_words(own, PreTokenizer.named(design), normalization, options.get("threads")) for own in streams]
    return train(method, TrainingText(counts, weights, streams), TrainingOptions(vocab_size, **options))
