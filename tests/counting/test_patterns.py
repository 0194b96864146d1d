"""Pre-tokens and their counts against tokenizers 0.23.3, for named and random patterns, however the text is cut."""

import gzip
import json
import random
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest
import tokenizers
from random_text import AWKWARD, WELL_KNOWN, is_usable, random_pattern, random_texts
from support import peer

from mergelab.corpus.blocks import block_of
from mergelab.counting import counter
from mergelab.counting.counter import count_words
from mergelab.counting.matching.character_sets import script_names, unicode_property
from mergelab.counting.patterns import DESIGNS, NORMALIZATIONS
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.errors import InputError

ALL_CHARACTERS = "".join(chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000)


def librarys_pretokens(cases):
    """For each pre-tokenizer, texts and perhaps a normal form. Under metaspace a space stands for the mark."""
    answers = peer("splitting.py", [[pre.pre_tokenizer_step("characters"), *rest] for pre, *rest in cases])
    for (pre_tokenizer, *_), answer in zip(cases, answers, strict=True):
        assert answer is not None, f"the library refuses {pre_tokenizer.pattern}"
        mark = " " if pre_tokenizer.marks_spaces else "▁"
        yield [[piece.replace("▁", mark) for piece in pieces] for pieces in answer]


def our_pretokens(pre_tokenizer, text):
    raw = pre_tokenizer.prepare(text.encode())
    return [raw[start:end].decode() for start, end in pairwise(pre_tokenizer.split(raw))]


def cut_anywhere(texts, choose, longest_piece):
    """Streams of blocks, some of them empty, that cut the documents at random characters."""
    blocks = [([], False)]
    for text in texts:
        position = 0
        while True:
            length = choose.randint(0, longest_piece)
            blocks[-1][0].append(text[position : position + length].encode())
            position += length
            if position > len(text):
                break
            blocks.append(([], True))
        if choose.random() < 0.3:
            blocks.append(([], False))
    streams = [[]]
    for pieces, continues in blocks:
        streams[-1].append(block_of(pieces, continues))
        streams += [[] for _ in range(choose.choice([0, 0, 0, 1, 1, 2]))]
    return [stream.__iter__ for stream in streams]


def assert_agreement(cases, choose, longest_piece=30):
    for (pre_tokenizer, texts, form), expected in zip(cases, librarys_pretokens(cases), strict=True):
        for text, pieces in zip(texts, expected, strict=True):
            assert form or our_pretokens(pre_tokenizer, text) == pieces, (pre_tokenizer.pattern, text)
        counts = count_words(cut_anywhere(texts, choose, longest_piece), pre_tokenizer, form, choose.randint(1, 3))
        assert counts.to_counts() == Counter(piece.encode() for pieces in expected for piece in pieces), pre_tokenizer


@pytest.mark.parametrize("form", [None, *NORMALIZATIONS])
def test_named_and_well_known_patterns_agree_however_the_text_is_cut(form, monkeypatch):
    monkeypatch.setattr(counter, "SLICE_BYTES_BY_THREAD", 17)
    choose = random.Random(0)
    pre_tokenizers = [*map(PreTokenizer.named, DESIGNS), *map(PreTokenizer.from_pattern, WELL_KNOWN)]
    pre_tokenizers += [PreTokenizer.named(design).widened("हि\u0301") for design in ("gpt2", "llama3")]
    assert_agreement([(pre, random_texts(choose, 80), form) for pre in pre_tokenizers], choose)


def pretokens_in_version_one(pre_tokenizer, texts):
    """tokenizers 1.x shows its pre-tokens only through a model, so this one has a token for every substring."""
    pieces = ["", *{text[start:end] for text in texts for end in range(len(text) + 1) for start in range(end)}]
    model = {"type": "WordLevel", "vocab": {piece: number for number, piece in enumerate(pieces)}, "unk_token": ""}
    saved = {"version": "1.0", "model": model, "pre_tokenizer": pre_tokenizer.pre_tokenizer_step("characters")}
    encoder = tokenizers.Tokenizer.from_str(json.dumps(saved)).compile()
    return [[pieces[number] for number in encoder.encode(text).ids] for text in texts]


@pytest.mark.parametrize(("seed", "count"), [(0, 400), pytest.param(1, 6000, marks=pytest.mark.exhaustive)])
def test_random_patterns_agree_with_both_versions_of_the_library(seed, count):
    choose = random.Random(seed)
    patterns = list(filter(is_usable, (random_pattern(choose) for _ in range(count))))
    assert len(patterns) > 0.8 * count
    pieces = [*"aaabbs S1  \n\n.'é日\u0301²K"]
    forms = [None, None, None, "NFC", "NFKD"]
    cases = [
        (PreTokenizer(pattern), random_texts(choose, 12, pieces, 16), choose.choice(forms)) for pattern in patterns
    ]
    assert_agreement(cases, choose, longest_piece=12)
    for pre_tokenizer, texts, _ in cases:
        ours = [our_pretokens(pre_tokenizer, text) for text in texts]
        assert ours == pretokens_in_version_one(pre_tokenizer, texts), pre_tokenizer.pattern


@pytest.mark.parametrize(("seed", "count"), [(0, 1500), pytest.param(1, 30_000, marks=pytest.mark.exhaustive)])
def test_random_signs_are_refused_or_read_as_both_versions_read_them(seed, count):
    choose = random.Random(seed)
    signs = [
        *"ast1 ,-^$.|?*+()[]{}\\&~:<>#=!bBwdpxe",
        "(?i)",
        "(?i:",
        "(?:",
        "(?<=",
        "(?!",
        "[",
        "]",
        "]",
        ")",
        "{1,2}",
    ]
    patterns = set(filter(is_usable, ("".join(choose.choices(signs, k=choose.randint(1, 8))) for _ in range(count))))
    texts = random_texts(choose, 12, [*"aasStT1 ,-^$.|?*+()[]{}\\&~:<>#=!bBwdpxe\nßﬆſ\x08\x1b"], 14)
    cases = [(PreTokenizer(pattern), [*texts, pattern]) for pattern in sorted(patterns)]
    for (pre_tokenizer, texts), expected in zip(cases, librarys_pretokens(cases), strict=True):
        ours = [our_pretokens(pre_tokenizer, text) for text in texts]
        assert ours == expected == pretokens_in_version_one(pre_tokenizer, texts), pre_tokenizer.pattern


def test_classes_are_the_librarys_on_every_code_point():
    # Neighbours of one class make one run, so the runs' edges show the class of each.
    classes = [r"\p{Lu}", r"\p{Ll}", r"\p{Lt}", r"\p{Lm}", r"\p{L}", r"\p{M}", r"\d", r"\p{N}", r"\s", r"\p{P}"]
    scripts = [rf"\p{{{name}}}" for name in script_names() if len(unicode_property(name).edges) > 20]
    patterns = ["|".join(f"{members}+" for members in sets) for sets in (classes, scripts, [r"\w"], [r"[\w]"])]
    texts = [ALL_CHARACTERS[start : start + 4096] for start in range(0, len(ALL_CHARACTERS), 4096)]
    cases = [(PreTokenizer(pattern), texts) for pattern in patterns]
    for (pre_tokenizer, _), expected in zip(cases, librarys_pretokens(cases), strict=True):
        assert [our_pretokens(pre_tokenizer, text) for text in texts] == expected


def test_real_prose_and_code_agree(data, monkeypatch):
    monkeypatch.setattr(counter, "MOST_CHUNKS", 2000)
    monkeypatch.setattr(counter, "BATCH_BYTES", 2000)
    texts = [Path(module.__file__).read_text()[:30_000] for module in (json.decoder, random, gzip)]
    texts += [file.read_text()[:4000] for file in sorted((data / "flores200" / "dev").iterdir())]
    for folder in ("wiki_en", "books_en", "ja_text"):
        with gzip.open(min((data / folder).glob("*.gz")), "rt") as file:
            texts.append(file.read(30_000).replace("\\n", "\n"))
    cases = [(PreTokenizer.named(design), texts, None) for design in DESIGNS]
    cases += [(PreTokenizer(WELL_KNOWN[2]), texts, None), (PreTokenizer.named("multilingual"), texts, "NFKC")]
    assert_agreement(cases, random.Random(0), longest_piece=9000)


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("", "regular expression"),
        ("(a", r"`\)` is missing"),
        ("a)", "closes no group"),
        ("[a", "`]` is missing"),
        ("[]a]", "empty"),
        ("*a", "nothing here to repeat"),
        ("a**", "nothing here to repeat"),
        ("a{b", "starts no count"),
        ("a{,2}", "write a count"),
        ("a{3,2}", "upward"),
        ("a{5000}", "upward"),
        (r"\p{N}{1,3}+", "second repeat"),
        ("a{2}?", "exact count"),
        ("(?:a|)*", "no text"),
        ("(?s:.)", "one flag"),
        ("a(?i)b", "one flag"),
        ("(?P<name>a)", "must open"),
        ("[[:alpha:]]", "libraries differ"),
        ("[a--b]", "libraries differ"),
        (r"[\s-a]", "range"),
        ("[b-a]", "range"),
        (r"\pL", "escape"),
        (r"\xe9", "escape"),
        (r"(a)\1", "backreferences"),
        ("a\\", "escape"),
        (r"\p{Klingon}", "no such property"),
        (r"\x{D800}", "code point"),
        ("(?i:ss)", "`ss`"),
        ("(?i:é)", "beyond ASCII"),
        (r"(?i:\p{Lu})", "libraries differ"),
        ("(?<=a+)b", "look-behind"),
        ("(" * 30 + "a" + ")" * 30, "nested"),
        ("(?:(?:ab){1000}){1000}", "steps"),
        pytest.param("a" * 6000, "Shorten", id="long"),
    ],
)
def test_patterns_that_libraries_refuse_or_differ_on_are_refused_before_any_text_is_read(pattern, cause):
    with pytest.raises(InputError, match=cause):
        count_words([pytest.fail], PreTokenizer.from_pattern(pattern))


def test_endless_backtracking_is_refused_but_a_deep_match_is_not():
    with pytest.raises(InputError, match="backtracks too much on the text that starts 'aaa"):
        PreTokenizer.from_pattern("(?:a+|b)+c").split(b"a" * 60)
    assert PreTokenizer.from_pattern("(?:ab|c)+").split(b"ab" * 100_000 + b" ").tolist() == [0, 200_000, 200_001]


def test_a_named_pattern_is_recognised():
    assert PreTokenizer.from_pattern(DESIGNS["llama3"].pattern).name == "llama3"
    assert PreTokenizer.from_pattern("a").name == "custom"


@pytest.mark.parametrize("design", ["gpt2", "llama3", "qwen"])
def test_widening_keeps_the_new_scripts_words_whole_and_leaves_other_text_alone(design):
    plain = PreTokenizer.named(design)
    widened = plain.widened("తెలుగు كَتَبَ hello ❤\ufe0f")
    assert our_pretokens(widened, "తెలుగు ఫోన్\u200cలో كَتَبَ") == ["తెలుగు", " ఫోన్\u200cలో", " كَتَبَ"]
    for text in random_texts(random.Random(0), 300, [*set(AWKWARD) - {"తెలుగు"}, "👩\u200d💻", "\ufe0f", "\u064e"]):
        assert our_pretokens(widened, text) == our_pretokens(plain, text)
    assert widened.suits_tiktoken
    assert plain.widened("plain English") == plain


def test_only_a_pattern_that_matches_all_text_in_one_dialect_suits_tiktoken():
    assert [name for name in DESIGNS if not PreTokenizer.named(name).suits_tiktoken] == ["metaspace"]
    for pattern in (r"\p{L}+", r"a*|[\s\S]", r"\w+|\W", r"\s+$|[\s\S]"):
        assert not PreTokenizer.from_pattern(pattern).suits_tiktoken
