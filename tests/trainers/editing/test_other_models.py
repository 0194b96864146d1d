"""Bases that the scanner cannot mirror, and Unigram and WordPiece models, against the library and plain sums."""

import json
import math
import random
import re
from collections import Counter

import pytest
from editing_bases import ENGLISH, STRUCTURES, byte_level, split, write_files
from editing_support import streams_of
from support import cli, made_up_text, peer
from tokenizer_support import AWKWARD, counted

from mergelab.counting.spelling import spell
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.tokenizer.models import Unigram
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.bpe.training import train_bpe
from mergelab.trainers.editing.counting import counter_for
from mergelab.trainers.editing.extending import extend
from mergelab.trainers.editing.pruning import prune

TELUGU = made_up_text("te", 0, 100)


def base_of(name, folder):
    return load_tokenizer(write_files(folder / name, STRUCTURES[name]()))


def test_the_pre_tokens_are_the_librarys_whatever_the_steps(tmp_path):
    choose = random.Random(0)
    parts = [*"aB1.,' \n\r\t²", "  ", "'s", "కా", "ल", "日本", "123456", "\u0301"]
    documents = [*AWKWARD, *("".join(choose.choices(parts, k=choose.randrange(30))) for _ in range(300))]
    definitions = [STRUCTURES[name]()["tokenizer.json"] for name in ("deepseek", "phi4", "falcon")]
    for steps in (
        [{"type": "Whitespace"}, byte_level(add_prefix_space=True)],
        [byte_level(use_regex=True, add_prefix_space=True)],
        [split(r"\S+ \S+"), split(","), byte_level()],  # its pre-tokens hold spaces, so no chunks will do
        [split(r"\p{L}+", "Removed", invert=True), byte_level()],
    ):
        definitions.append({**definitions[0], "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps}})
    expected = peer("bpe.py", [["pretokenize", {"tokenizer": json.dumps(d), "texts": documents}] for d in definitions])
    for definition, pieces in zip(definitions, expected, strict=True):
        base = load_tokenizer(write_files(tmp_path, {"tokenizer.json": definition}))
        counts = counter_for(base)(streams_of(*documents), 2).to_counts()
        theirs = Counter(piece for document in pieces for piece in document)
        assert {spell(word): count for word, count in counts.items()} == theirs, definition["pre_tokenizer"]


def log_likelihood(scores, words):
    """The sum over all ways to cut each word."""
    total = 0
    for word, count in words.items():
        ahead = [0] * len(word) + [1]
        for start in reversed(range(len(word))):
            ends = [end for end in range(start + 1, len(word) + 1) if word[start:end] in scores]
            ahead[start] = sum(math.exp(scores[word[start:end]]) * ahead[end] for end in ends)
        total += count * math.log(ahead[0])
    return total


def test_a_unigram_model_gains_the_pieces_that_most_raise_the_likelihood():
    letters = sorted(set("abcdefgh <>0123456789ABCDEFxunk"))
    model = Unigram.from_pieces([*letters, " abc"], [-4.0] * (len(letters) + 1), marks_spaces=True)
    base = Tokenizer(model, counted("a", "metaspace").pre_tokenizer)
    words = {"▁abc": 300, "▁defgh": 100, "▁ha": 100, "▁gfedcba": 3, "▁ж": 1}
    text = "".join(word.replace("▁", " ") * count for word, count in words.items())
    edited = extend(base, streams_of(text), 3)
    tokens, scores = edited.tokenizer.tokens, edited.tokenizer.model.scores
    assert (tokens[: len(base)], scores[: len(base)]) == (base.tokens, model.scores)
    assert tokens[len(base)] == "ж"
    chosen, others = tokens[-2:], {word[a:b] for word in words for b in range(len(word) + 1) for a in range(b - 1)}
    fixed = dict(zip(tokens[:-2], scores[:-2], strict=True))
    best = max(log_likelihood(fixed | dict.fromkeys([chosen[0], other], -3.0), words) for other in others - set(fixed))
    assert log_likelihood(fixed | dict.fromkeys(chosen, -3.0), words) == best
    assert set(chosen) == {"▁defgh", "▁ha"}
    for number in range(len(base), len(tokens)):
        spelled = b"".join(base.surfaces[old].surface for old in edited.old_ids[number])
        assert spelled.decode() == tokens[number].replace("▁", " ")


@pytest.mark.parametrize("name", ["spiece", "nllb"])
def test_lacking_characters_come_first_and_quoted_text_keeps_its_ids(tmp_path, name):
    base, english = base_of(name, tmp_path), made_up_text("en", 1, 3)
    text, lacking = f"{TELUGU}\n{english}", set(TELUGU) - set(ENGLISH)
    extended = extend(base, streams_of(text), 200).tokenizer
    assert set(extended.tokens[len(base) :][: len(lacking)]) == lacking
    assert "<unk>" in base.pieces(text)
    assert "<unk>" not in extended.pieces(text)
    assert name == "nllb" or extended.encode(english).tolist() == base.encode(english).tolist()
    assert extend(base, streams_of(text), 3).tokenizer.tokens[len(base) :] == extended.tokens[len(base) :][:3]


@pytest.mark.parametrize("name", ["fairseq", "word-pieces"])
def test_pruning_removes_unused_pieces_then_the_least_used_and_characters_last(tmp_path, name):
    base, text = base_of(name, tmp_path), made_up_text("en", 1, 40)
    uses = Counter(base.tokens[number] for number in base.encode(text))
    characters = {token for token in base.tokens if len(token.removeprefix("##")) == 1}
    needed, spare = {*uses, *base.added_tokens}, characters - set(uses)
    for kept in (needed | spare, needed):
        pruned = prune(base, streams_of(text), len(kept))
        assert pruned.tokenizer.tokens == [token for token in base.tokens if token in kept]
        assert pruned.tokenizer.pieces(text) == base.pieces(text)
        assert [base.tokens[old] for (old,) in pruned.old_ids] == pruned.tokenizer.tokens
    small = prune(base, streams_of(text), len(needed) - 10).tokenizer
    stayed, went = (set(uses) - characters) & set(small.tokens), set(uses) - set(small.tokens)
    assert max(map(uses.get, went)) <= min(map(uses.get, stayed))
    assert "<unk>" not in small.pieces(text)


def test_other_characters_stay_while_they_leave_room_for_the_texts_pieces(tmp_path):
    base, text = base_of("fairseq", tmp_path), made_up_text("en", 1, 200) + " ".join(re.findall("[a-z]+", ENGLISH))
    characters = {token for token in base.tokens if len(token) == 1}
    lacked = len(characters - {*text, "▁"})
    assert 2 * lacked < len(set(base.encode(text)))
    assert characters <= set(prune(base, streams_of(text), 2 * lacked).tokenizer.tokens)
    assert characters & set(prune(base, streams_of(text), 2 * lacked - 1).tokenizer.tokens) == {*text, "▁"} - {
        " ",
        "\n",
    }


def test_a_file_that_cuts_digits_gains_no_numbers_though_its_class_does_not_cut_them(tmp_path):
    files = STRUCTURES["qwen3"]() | {"config.json": {"model_type": "llama"}}
    files["tokenizer_config.json"]["tokenizer_class"] = "GPT2Tokenizer"
    steps = [{"type": "Digits", "individual_digits": True}, byte_level(use_regex=True)]
    files["tokenizer.json"] |= {"normalizer": None, "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps}}
    base = load_tokenizer(write_files(tmp_path, files))
    assert base.pre_tokenizer.name == "gpt2"
    assert extend(base, streams_of(" 9879" * 50 + " qzqz"), 20).tokenizer.pieces(" 9879 qzqz") == [*"▁9879", "▁qzqz"]


def test_kawi_is_widened_whichever_unicode_python_knows():
    word = "\U00011f12\U00011f34\U00011f22\U00011f36"  # two letters, each with a vowel sign, from Unicode 15
    base = train_bpe(counted("a"), 256)
    assert len(extend(base, streams_of(f"{word} " * 9), 20).tokenizer.encode(f" {word}")) == 1


def test_the_command_says_why_a_pattern_is_kept_and_what_that_costs(tmp_path):
    for name in ("qwen2", "qwen3"):
        write_files(tmp_path / name, STRUCTURES[name]())
    write_files(tmp_path, {"te.txt": TELUGU, "other.txt": made_up_text("te", 1)})
    printed = cli(tmp_path, "extend", "qwen2", "te.txt", "--add", 150, "--out", "out", "--heldout", "other.txt")
    widened = extend(load_tokenizer(tmp_path / "qwen3"), streams_of(TELUGU), 150).tokenizer
    ours, wider = (len(each.encode(made_up_text("te", 1))) for each in (load_tokenizer(tmp_path / "out"), widened))
    assert "was kept, because transformers gives every model of type qwen2 the pattern" in printed
    assert f"would take {wider:,} tokens, so keeping it costs {ours / wider - 1:.1%} more" in printed


@pytest.mark.parametrize(("prefix", "suffix"), [("", "</w>"), ("##", "")])
def test_bpe_whose_tokens_mark_their_place_in_a_word_is_edited(tmp_path, prefix, suffix):
    symbols = [*"abc", *(prefix + letter + suffix for letter in "abc")]
    merges = [("a", f"{prefix}b{suffix}"), ("b", f"{prefix}a{suffix}")]
    tokens = ["<unk>", *symbols, f"ab{suffix}", f"ba{suffix}"]
    model = {
        "type": "BPE",
        "vocab": {token: n for n, token in enumerate(tokens)},
        "merges": merges,
        "unk_token": "<unk>",
    }
    model |= {"continuing_subword_prefix": prefix or None, "end_of_word_suffix": suffix or None}
    definition = {"version": "1.0", "pre_tokenizer": {"type": "Whitespace"}, "model": model}
    base, text = load_tokenizer(write_files(tmp_path, {"tokenizer.json": definition})), "ba ccab ccab ccab cd cd"
    extended, pruned = extend(base, streams_of(text), 9), prune(base, streams_of("ba ba"), 8).tokenizer
    assert pruned.tokens == [token for token in tokens if token != f"ab{suffix}"]
    requests = [["encode", {"tokenizer": each.to_json(), "texts": [text]}] for each in (extended.tokenizer, pruned)]
    [ids], [pruned_ids] = peer("bpe.py", requests)
    assert [extended.tokenizer.tokens[number].removesuffix(suffix) for number in ids] == text.split()
    assert (extended.tokenizer.tokens[:9], pruned_ids[0]) == (tokens, 7)
    assert [old for number in ids for old in extended.old_ids[number]] == base.encode(text).tolist()
