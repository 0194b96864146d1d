"""SentencePiece's input: rows of `text<TAB>count`. The sentences are let go of as they are used."""

from collections import defaultdict
from collections.abc import Iterator
from math import gcd

from mergelab.corpus.store import Line
from mergelab.counting.counter import count_documents
from mergelab.counting.dictionary import add_dictionaries
from mergelab.spm.settings import TrainingSettings

RESERVED = "▅".encode()  # SentencePiece skips a row that holds this character


def _usable(text: bytes) -> bytes:
    return text.replace(b"\t", b" ").replace(RESERVED, b" ")


def _drained(texts: list[bytes]) -> Iterator[bytes]:
    """Sentences in blocks, each sentence after its dummy prefix."""
    while block := texts[-1000:]:
        del texts[-1000:]
        yield _usable(b" " + b" ".join(block))


def _word_rows(sentences: list[Line], settings: TrainingSettings) -> Iterator[bytes]:
    by_weight: defaultdict[int, list[bytes]] = defaultdict(list)
    while sentences:
        lang, sentence = sentences.pop()
        by_weight[settings.weights.get(lang, 1)].append(sentence)
    counts = [count_documents(_drained(texts), "metaspace", settings.num_threads) for texts in by_weight.values()]
    for word, count in add_dictionaries(counts, list(by_weight)).sorted().to_counts().items():
        if word != b" ":
            yield b"%b\t%d" % (word[1:], count)
        elif count > 1:  # with its dummy prefix, this row is two bare spaces
            yield b" \t%d" % (count // 2)


def _sentence_rows(sentences: list[Line], settings: TrainingSettings) -> Iterator[bytes]:
    weights = {lang: settings.weights.get(lang, 1) for lang, _ in sentences}
    common = gcd(*weights.values())  # unigram training takes time for each repeat
    sentences.reverse()
    while sentences:
        lang, sentence = sentences.pop()
        yield b"%b\t%d" % (_usable(sentence), weights[lang] // common)
    if not settings.add_dummy_prefix:
        yield b" \t1"  # text without a space must still give the space a piece


def training_rows(sentences: list[Line], settings: TrainingSettings) -> Iterator[bytes]:
    """BPE looks only at the counts of words, and mergelab counts them faster. Unigram's seeds need whole sentences."""
    keeps_text = settings.normalization_rule_name == "identity" and not settings.remove_extra_whitespaces
    takes_words = settings.model_type == "bpe" and settings.add_dummy_prefix and keeps_text
    return (_word_rows if takes_words else _sentence_rows)(sentences, settings)
