"""The words that the efficiency table is made from: each language's distinct ones, or a sample of them."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from mergelab.corpus.joined import JoinedText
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


def choose_words(
    texts: Iterable[tuple[str, str]],
    languages: Sequence[str] | None = None,
    sample: int | None = None,
    sample_from: int = SAMPLE_FROM,
    seed: int = 0,
) -> dict[str, list[str]]:
    """Each language's distinct words of two or more characters. `texts` gives languages with whole words of text.

    Without `languages`, they are the standard ones, or the text's own if it has none of those.
    """
    found: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for lang, text in texts:
        if not sample:
            found[lang].update(dict.fromkeys(text.split()))
        elif len(found[lang]) < sample_from:
            found[lang].update(dict.fromkeys(word for word in text.split() if len(word) > 1))
    is_standard = not found.keys().isdisjoint(STANDARD_LANGUAGES)
    languages = languages or (STANDARD_LANGUAGES if is_standard else list(found))
    languages = [spelled_as(lang, found) for lang in languages]
    if found.keys().isdisjoint(languages):
        raise InputError(
            f"the text to measure has none of the languages {listing(languages)}. Check them, and the split."
        )
    words = {lang: [word for word in found[lang] if len(word) > 1] for lang in languages}
    if sample:
        return {lang: drawn(every[:sample_from], sample, seed) for lang, every in words.items()}
    return words
