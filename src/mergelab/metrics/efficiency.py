"""The efficiency table: a vocabulary by script, and the tokens that each language's distinct words take."""

import random
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from mergelab.corpus.blocks import TextBlock
from mergelab.corpus.store.joined import JoinedText
from mergelab.counting.classes import SPACE, character_at, character_classes
from mergelab.counting.pretokens import BLANK, padded
from mergelab.counting.table import CountTable, Spans
from mergelab.errors import InputError, listing
from mergelab.kernels.calling import kernel
from mergelab.kernels.threads import map_in_order
from mergelab.languages import spelled_as
from mergelab.metrics.catalogue import can_be_ranked
from mergelab.metrics.decoding import decode
from mergelab.metrics.fidelity import character_counts, damage
from mergelab.metrics.windows import WINDOW_BYTES, apart, text_windows
from mergelab.records import Record
from mergelab.tokenizer.encoders import ABSENT, BYTE, TEXT, UNKNOWN, Token
from mergelab.tokenizer.tokenizer import Tokenizer

STANDARD_LANGUAGES = ("hi", "bn", "ta", "te", "mr", "gu", "kn", "ml", "pa", "or", "as", "en")
SAMPLE_FROM = 5000
INDIC_SCRIPTS = ("DEVANAGARI", "BENGALI", "TAMIL", "TELUGU", "GUJARATI", "GURMUKHI", "KANNADA", "MALAYALAM", "ORIYA")
SCRIPTS = ("indic", "latin", "other")  # a piece has the first that any of its characters has
EXAMPLES = 3
LONGEST_EXAMPLE = 24  # characters
LONGEST_SPACED_WORD = 20  # characters on average. Longer "words" are the clauses of a script without spaces


def drawn(words: list[str], count: int, seed: int) -> list[str]:
    return random.Random(seed).sample(words, min(count, len(words)))


def whole_words(texts: Mapping[str, JoinedText]) -> Iterator[tuple[str, str]]:
    """Each language's text, a window at a time."""
    for lang, text in texts.items():
        yield from ((lang, text.data[start:end].decode()) for start, end in text_windows(text.data))


@cache
def _separators() -> np.ndarray:
    """By code point, whether `str.split` splits there."""
    separates = character_classes() == SPACE
    separates[0x1C:0x20] = True
    return separates


@kernel
def _find_words(text: np.ndarray, size: int, separates: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> int:
    """Those of two or more characters, in padded text that ends with a separator."""
    count = position = start = characters = 0
    while position < size:
        code, length = character_at(text, position)
        is_end = separates[np.uint64(code)]
        starts[np.uint64(count)], ends[np.uint64(count)] = start, position
        count += is_end & (characters > 1)
        position += length
        start, characters = max(start, position * is_end), (characters + 1) * (1 - is_end)
    return count


def _words_in(text: str) -> Spans:
    data = padded(encoded := text.encode() + b" ")
    starts, ends = np.empty((2, len(encoded) // 3 + 1), np.int64)
    count = _find_words(data, len(encoded), _separators(), starts, ends)
    return Spans(data, starts[:count], ends[:count])


def distinct_words(texts: Iterable[tuple[str, str]], enough: int | None = None) -> dict[str, list[str]]:
    """Each language's words of two or more characters, in order. `texts` gives languages with whole words of text.

    A language that has `enough` of them is read no further.
    """
    tables: defaultdict[str, CountTable] = defaultdict(CountTable)
    wanted = ((tables[lang], text) for lang, text in texts if tables[lang].size < (enough or np.inf))
    with ThreadPoolExecutor(1) as pool:  # the next text is split while the words of this one are looked up
        for table, words in map_in_order(pool, lambda each: (each[0], _words_in(each[1])), wanted, 2):
            table.add_spans(words)
    return {lang: _listed(*table.take()[:2])[:enough] for lang, table in tables.items()}


def _listed(words: np.ndarray, offsets: np.ndarray) -> list[str]:
    return np.insert(words[: offsets[-1]], offsets[1:], BLANK).tobytes().decode().split()


def choose_words(
    texts: Iterable[tuple[str, str]],
    languages: Sequence[str] | None = None,
    sample: int | None = None,
    sample_from: int = SAMPLE_FROM,
    seed: int = 0,
) -> dict[str, list[str]]:
    """Each language's distinct words, or a sample of the first of them.

    Without `languages`, they are all those of the text. The standard ones come first, if it has an Indic one of them.
    """
    found = distinct_words(texts, sample_from if sample else None)
    is_indic = any(spelled_as(lang, found) in found for lang in STANDARD_LANGUAGES if lang != "en")
    wanted = languages or [*(STANDARD_LANGUAGES if is_indic else ()), *found]
    languages = list(dict.fromkeys(spelled_as(lang, found) for lang in wanted))
    if found.keys().isdisjoint(languages):
        raise InputError(
            f"the text to measure has none of the languages {listing(languages)}. Check them, and the split."
        )
    words = {lang: found.get(lang, []) for lang in languages}
    return {lang: drawn(every, sample, seed) for lang, every in words.items()} if sample else words


class Example(Record):
    word: str
    """Of a long word, only its start."""
    pieces: list[str]


class WordCosts(Record):
    """The tokens that a language's distinct words take."""

    words: int
    mean: float
    least: int
    most: int
    unknown_share: float
    lost_share: float = 0
    """The share of the words' characters that do not come back."""
    without_spaces: bool = False
    """Whether the text has so few spaces that its words are whole clauses."""
    examples: list[Example]


class EfficiencyTable(Record):
    vocab: int
    vocabulary_by_script: dict[str, int]
    languages: dict[str, WordCosts]
    ranking: list[str]
    """The languages, from the fewest tokens a word to the most."""
    no_data: list[str]

    @property
    def script_shares(self) -> dict[str, float]:
        return {script: count / self.vocab for script, count in self.vocabulary_by_script.items()}

    @property
    def lost_languages(self) -> list[str]:
        """Those whose words lose too much for the tokenizer to be ranked. Older findings give only unknown tokens."""
        return [
            lang
            for lang, costs in self.languages.items()
            if not can_be_ranked(costs.lost_share if "lost_share" in costs.model_fields_set else costs.unknown_share)
        ]


@cache
def _script_of_character(character: str) -> int:
    name = unicodedata.name(character, "")
    if any(script in name for script in INDIC_SCRIPTS):
        return SCRIPTS.index("indic")
    return SCRIPTS.index("latin" if "LATIN" in name else "other")


def script_of(token: Token) -> str:
    spells_text = token.kind == TEXT or (token.kind == BYTE and len(token.surface) > 1)
    characters = token.surface.decode(errors="ignore") if spells_text else ""
    return SCRIPTS[min(map(_script_of_character, characters), default=-1)]


def _word_costs(tokenizer: Tokenizer, words: list[str], seed: int) -> WordCosts:
    space = "" if tokenizer.adds_space else " "
    ends = np.cumsum(np.fromiter(map(len, words), np.int64, len(words)))
    batch_starts = np.unique(np.searchsorted(ends, range(0, ends[-1], WINDOW_BYTES // 4))).tolist()
    tokens_by_batch, unknown = [], 0
    wanted: Counter[str] = Counter()
    found: Counter[str] = Counter()
    for start, end in zip(batch_starts, [*batch_starts[1:], len(words)], strict=True):
        spaced = np.frombuffer(f" {' '.join(words[start:end])}".encode(), np.uint8)
        spaces = np.flatnonzero(spaced == BLANK)
        bare = apart(spaced[1:], spaces[1:])
        encodings = tokenizer.encoder.encode_block(TextBlock(spaced, np.append(spaces, len(spaced))) if space else bare)
        decoded = decode(encodings, tokenizer.table)
        tokens_by_batch.append(np.diff(encodings.offsets))
        unknown += int(decoded.counts[tokenizer.ids_of_kind[UNKNOWN]].sum())
        wanted += character_counts(bare.data)
        found += character_counts(decoded.text)
    tokens = np.concatenate(tokens_by_batch)
    examples = [word[:LONGEST_EXAMPLE] for word in drawn(words, EXAMPLES, seed)]
    return WordCosts(
        words=len(words),
        mean=int(tokens.sum()) / len(words),
        least=tokens.min(),
        most=tokens.max(),
        unknown_share=unknown / max(int(tokens.sum()), 1),
        lost_share=damage(wanted, found).lost,
        without_spaces=ends[-1] / len(words) > LONGEST_SPACED_WORD,
        examples=[Example(word=word, pieces=tokenizer.pieces(space + word)) for word in examples],
    )


def efficiency_table(tokenizer: Tokenizer, words: Mapping[str, list[str]], seed: int) -> EfficiencyTable:
    scripts = Counter(script_of(token) for token in tokenizer.surfaces if token.kind != ABSENT)
    costs = {lang: _word_costs(tokenizer, chosen, seed) for lang, chosen in words.items() if chosen}
    return EfficiencyTable(
        vocab=tokenizer.vocab_size,
        vocabulary_by_script={script: scripts[script] for script in SCRIPTS},
        languages=costs,
        ranking=sorted(costs, key=lambda lang: costs[lang].mean),
        no_data=[lang for lang in words if lang not in costs],
    )


def unspaced_languages(table: EfficiencyTable) -> list[str]:
    return [lang for lang, costs in table.languages.items() if costs.without_spaces]


def unspaced_note(names: list[str]) -> list[str]:
    if not names:
        return []
    return [f"The text in {listing(names)} has few spaces, so its words are whole clauses. Compare it with no other."]
