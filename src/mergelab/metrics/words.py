"""The words that the efficiency table is made from: each language's distinct ones, or a sample of them."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from mergelab.corpus.store.joined import JoinedText
from mergelab.errors import InputError, listing
from mergelab.languages import spelled_as
from mergelab.metrics.windows import text_windows

STANDARD_LANGUAGES = ("hi", "bn", "ta", "te", "mr", "gu", "kn", "ml", "pa", "or", "as", "en")
SAMPLE_FROM = 5000


def drawn(words: list[str], count: int, seed: int) -> list[str]:
    return random.Random(seed).sample(words, min(count, len(words)))


def whole_words(texts: Mapping[str, JoinedText]) -> Iterator[tuple[str, str]]:
    """Each language's text, a window at a time."""
    for lang, text in texts.items():
        yield from ((lang, text.data[start:end].decode()) for start, end in text_windows(text.data))


def distinct_words(texts: Iterable[tuple[str, str]], enough: int | None = None) -> dict[str, list[str]]:
    """Each language's words of two or more characters, in order. `texts` gives languages with whole words of text.

    A language that has `enough` of them is read no further.
    """
    found: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for lang, text in texts:
        if not enough:
            found[lang].update(dict.fromkeys(text.split()))
        elif len(found[lang]) < enough:
            found[lang].update(dict.fromkeys(word for word in text.split() if len(word) > 1))
    return {lang: [word for word in words if len(word) > 1][:enough] for lang, words in found.items()}


def choose_words(
    texts: Iterable[tuple[str, str]],
    languages: Sequence[str] | None = None,
    sample: int | None = None,
    sample_from: int = SAMPLE_FROM,
    seed: int = 0,
) -> dict[str, list[str]]:
    """Each language's distinct words, or a sample of the first of them.

    Without `languages`, they are the standard ones, or the text's own if it has none of those.
    """
    found = distinct_words(texts, sample_from if sample else None)
    is_standard = not found.keys().isdisjoint(STANDARD_LANGUAGES)
    languages = languages or (STANDARD_LANGUAGES if is_standard else list(found))
    languages = [spelled_as(lang, found) for lang in languages]
    if found.keys().isdisjoint(languages):
        raise InputError(
            f"the text to measure has none of the languages {listing(languages)}. Check them, and the split."
        )
    words = {lang: found.get(lang, []) for lang in languages}
    return {lang: drawn(every, sample, seed) for lang, every in words.items()} if sample else words
