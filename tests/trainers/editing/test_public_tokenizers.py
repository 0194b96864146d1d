"""Real tokenizers on real text. `editing_bases` says where they come from."""

import gzip
import json
import unicodedata

import numpy as np
import pytest
from editing_bases import ON_THE_HUB, from_wheel, hub_file, write_files
from editing_support import check_extension, check_libraries_agree, check_pruning, streams_of
from tokenizer_support import AWKWARD

from mergelab.tokenizer.loading import load_tokenizer
from mergelab.trainers.editing.extending import extend
from mergelab.trainers.editing.pruning import prune

LARGE = pytest.mark.exhaustive  # the plain reference takes 20 seconds on each


def public_tokenizer(name, folder):
    return load_tokenizer(
        hub_file(name) if name in ON_THE_HUB else write_files(folder, {name: from_wheel(name)}) / name
    )


def flores(data, lang):
    return (data / f"flores200/devtest/{lang}.devtest").read_text().splitlines()


@pytest.mark.parametrize("name", ["gpt2", "mistral", *(pytest.param(name, marks=LARGE) for name in ("llama3", "qwen"))])
def test_a_public_tokenizer_is_extended_and_pruned(data, tmp_path, name):
    base = public_tokenizer(name, tmp_path)
    text = "\n".join(flores(data, "tel_Telu")[:40] + flores(data, "eng_Latn")[:40])
    extended, pruned = extend(base, streams_of(text), 120), prune(base, streams_of(text), base.vocab_size - 100)
    check_extension(base, extended, text, 120)
    check_pruning(base, pruned, text, base.vocab_size - 100)
    extended.save(tmp_path / "extended")
    prune(base, streams_of(text), 8000).save(tmp_path / "pruned")
    lines = [line for lang in ("tel_Telu", "eng_Latn", "hin_Deva") for line in flores(data, lang)[:100]]
    indented = [" " * spaces + "x" for spaces in range(40)]
    lines = [
        unicodedata.normalize(base.normalization, line) if base.normalization else line for line in [*lines, *AWKWARD]
    ]
    check_libraries_agree([tmp_path / "extended", tmp_path / "pruned"], [*lines, *indented])


def test_gpt2_learns_telugu_and_english_costs_no_more(data, tmp_path):
    base = public_tokenizer("gpt2", tmp_path)
    with gzip.open(data / "bible_indic/te.jsonl.gz") as rows:
        extended = extend(base, streams_of(*(json.loads(row)["text"] for row in rows)), 4000).tokenizer
    telugu, english = flores(data, "tel_Telu"), flores(data, "eng_Latn")
    assert len(extended.encode_each(telugu).ids) <= 0.55 * 98_001  # what bpe-continue 0.1.0 takes
    assert len(extended.encode_each(english).ids) <= len(base.encode_each(english).ids)


def pieces_of(tokenizer, lines):
    return [tokenizer.tokens[number] for number in tokenizer.encode_each(lines).ids.tolist()]


@pytest.mark.parametrize("name", ["bert", pytest.param("xlm-roberta", marks=LARGE)])
def test_pruned_to_the_pieces_that_two_texts_use_it_splits_them_as_before(data, tmp_path, name):
    base, lines = public_tokenizer(name, tmp_path), flores(data, "hin_Deva") + flores(data, "eng_Latn")
    before = pieces_of(base, lines)
    needed = {*before, *base.added_tokens}
    pruned = prune(base, streams_of(*lines), len(needed))
    assert set(pruned.tokenizer.tokens) == needed
    assert pieces_of(pruned.tokenizer, lines) == before


def test_t5_learns_telugu_and_its_english_ids_stay(data, tmp_path):
    base, telugu, english = public_tokenizer("t5", tmp_path), flores(data, "tel_Telu"), flores(data, "eng_Latn")
    learned = (data / "flores200/dev/tel_Telu.dev").read_text().splitlines()  # it quotes English words and numbers
    familiar = [line for line in telugu if set(line) <= set("".join(learned))]
    edited = extend(base, streams_of(*learned), 2000, heldout=streams_of(*telugu))
    extended, unknown = edited.tokenizer, base.model.unknown_id
    assert len(familiar) > 900
    assert unknown in base.encode_each(familiar).ids
    assert unknown not in extended.encode_each(familiar).ids
    assert np.array_equal(extended.encode_each(english).ids, base.encode_each(english).ids)
    assert (edited.heldout.before, edited.heldout.after) == tuple(
        len(pieces_of(each, telugu)) for each in (base, extended)
    )


@LARGE
def test_qwens_rank_file_keeps_the_pattern_that_transformers_forces_unless_one_is_named(data, tmp_path):
    text = streams_of(*flores(data, "hin_Deva"))
    edited = extend(public_tokenizer("qwen", tmp_path), text, 500)
    assert "qwen2" in edited.kept_pattern.reason
    widened = extend(load_tokenizer(tmp_path / "qwen", "qwen"), text, 500)
    assert widened.is_widened
    assert edited.kept_pattern.tokens_if_widened == widened.heldout.after < edited.heldout.after
