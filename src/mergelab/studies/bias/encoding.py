"""Text as a model of the bias study sees it: the tokenizer's ids, then one id for `bos` and one for `eos`."""

from collections.abc import Iterator
from typing import Any

from tokenizers import Tokenizer

from mergelab.corpus.store import Corpus
from mergelab.errors import InputError
from mergelab.files import PathLike
from mergelab.lm.tokens import write_tokens
from mergelab.tokenizer.vocabulary import Vocabulary


def first_tokens(counterfactual: Vocabulary, size: int) -> Vocabulary:
    if len(counterfactual) <= size:
        raise InputError(
            f"the counterfactual has {len(counterfactual):,} tokens, and the bias study needs more than {size:,}. "
            "Lower bias.cutoff, or add text."
        )
    return counterfactual.truncated(size)


def encoder(vocabulary: Vocabulary) -> Any:
    return Tokenizer.from_str(vocabulary.to_json()).compile()


def encode_corpus(corpus: Corpus, vocabulary: Vocabulary, path: PathLike) -> None:
    tokenizer = encoder(vocabulary)

    def documents() -> Iterator[list[int]]:
        for document in corpus.documents():
            yield tokenizer.encode(document.text, add_special_tokens=False).ids

    write_tokens(path, documents(), len(vocabulary), len(vocabulary) + 1, f"the {corpus.part} split of bias.corpus")
