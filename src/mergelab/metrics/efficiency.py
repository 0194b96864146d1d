"""The efficiency table: a vocabulary by script, and the tokens that each language's distinct words take."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np
import unicodedata2

from mergelab.errors import InputError, listing
from mergelab.studies.efficiency.settings import WordSettings
from mergelab.tokenizer.encoders import ABSENT, BYTE, TEXT, UNKNOWN, Token, Tokenizer

STANDARD_LANGUAGES = ("hi", "bn", "ta", "te", "mr", "gu", "kn", "ml", "pa", "or", "as", "en")
INDIC_SCRIPTS = ("DEVANAGARI", "BENGALI", "TAMIL", "TELUGU", "GUJARATI", "GURMUKHI", "KANNADA", "MALAYALAM", "ORIYA")
SCRIPTS = ("indic", "latin", "other")  # a piece has the first that any of its characters has
EXAMPLES = 3
WORDS_AT_ONCE = 50_000


@cache
def _script_of_character(character: str) -> int:
    name = unicodedata2.name(character, "")
    return 0 if any(script in name for script in INDIC_SCRIPTS) else 1 if "LATIN" in name else 2


def script_of(token: Token) -> str:
    spells_text = token.kind == TEXT or (token.kind == BYTE and len(token.surface) > 1)
    characters = token.surface.decode(errors="ignore") if spells_text else ""
    return SCRIPTS[min(map(_script_of_character, characters), default=2)]


def choose_words(texts: Iterable[tuple[str, str]], settings: WordSettings) -> dict[str, list[str]]:
    """Each language's distinct words of two or more characters. `texts` gives languages with whole words of text."""
    found: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for lang, text in texts:
        found[lang].update(dict.fromkeys(text.split()))
    is_standard = not found.keys().isdisjoint(STANDARD_LANGUAGES)
    languages = settings.languages or (STANDARD_LANGUAGES if is_standard else list(found))
    if found.keys().isdisjoint(languages):
        raise InputError(
            f"the text to measure has none of the languages {listing(languages)}. Check them, and the split."
        )
    words = {lang: [word for word in found[lang] if len(word) > 1] for lang in languages}
    if settings.sample:
        pools = {lang: every[: settings.sample_from] for lang, every in words.items()}
        return {lang: _drawn(pool, settings.sample, settings.seed) for lang, pool in pools.items()}
    return words


def _drawn(words: list[str], count: int, seed: int) -> list[str]:
    return random.Random(seed).sample(words, min(count, len(words)))


def _word_figures(tokenizer: Tokenizer, words: list[str], seed: int) -> dict[str, Any]:
    space = "" if tokenizer.adds_space else " "
    parts, unknown = [], 0
    for start in range(0, len(words), WORDS_AT_ONCE):
        ids, offsets = tokenizer.encode_each([space + word for word in words[start : start + WORDS_AT_ONCE]])
        parts.append(np.diff(offsets))
        unknown += int(np.count_nonzero(tokenizer.table.kinds[ids] == UNKNOWN))
    lengths = np.concatenate(parts)
    return {
        "words": len(words),
        "mean": int(lengths.sum()) / len(words),
        "least": int(lengths.min()),
        "most": int(lengths.max()),
        "unknown_share": unknown / max(int(lengths.sum()), 1),
        "examples": [{"word": w, "pieces": tokenizer.pieces(space + w)} for w in _drawn(words, EXAMPLES, seed)],
    }


def efficiency_table(tokenizer: Tokenizer, words: Mapping[str, list[str]], seed: int) -> dict[str, Any]:
    scripts = Counter(script_of(token) for token in tokenizer.tokens if token.kind != ABSENT)
    figures = {lang: _word_figures(tokenizer, chosen, seed) for lang, chosen in words.items() if chosen}
    return {
        "vocab": tokenizer.vocab_size,
        "vocabulary_by_script": {script: scripts[script] for script in SCRIPTS},
        "languages": figures,
        "ranking": sorted(figures, key=lambda lang: figures[lang]["mean"]),
        "no_data": [lang for lang in words if lang not in figures],
    }


def efficiency_findings(
    tokenizers: Iterable[tuple[str, Tokenizer]],
    texts: Iterable[tuple[str, str]],
    settings: WordSettings,
    on_training_text: Collection[str],
) -> dict[str, Any]:
    words = choose_words(texts, settings)
    tables = {
        name: {**efficiency_table(tokenizer, words, settings.seed), "on_training_text": name in on_training_text}
        for name, tokenizer in tokenizers
    }
    return {"languages": list(words), "sample": settings.sample, "seed": settings.seed, "tokenizers": tables}
