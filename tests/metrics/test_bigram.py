import math
import random
from collections import Counter, defaultdict

import numpy as np
import pytest
from metrics.texts import joined
from support import made_up_text

from mergelab.corpus.blocks import block_of
from mergelab.errors import InputError
from mergelab.metrics import windows
from mergelab.metrics.bigram import counting, runs
from mergelab.metrics.bigram.counting import count_pairs
from mergelab.metrics.bigram.model import BigramModel, fit_bigram
from mergelab.metrics.bigram.runs import merged_runs, write_run
from mergelab.metrics.bigram.scoring import topic_bits, topic_bytes
from mergelab.tokenizer.encoders import concatenated


def plain_discounts(counts):
    n = Counter(counts)
    if all(n[k] for k in (1, 2, 3, 4)):
        found = [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)]
        if min(found) > 0:
            return [0, *found]
    return [0, 0.5, 1, 1.5]


def interpolated(counts, token, discounts, lower_order):
    if not counts:
        return lower_order
    freed = sum(discounts[min(count, 3)] for count in counts.values())
    return (counts[token] - discounts[min(counts[token], 3)] + freed * lower_order) / counts.total()


def plain_bits(training, documents, vocab_size):
    """Modified Kneser-Ney as Chen and Goodman state it. Both texts are lists of documents of ids."""
    followers = defaultdict(Counter)
    for ids in training:
        for first, second in zip(["begin", *ids], ids, strict=False):
            followers[first][second] += 1
    predecessors = Counter(second for counts in followers.values() for second in counts)
    pair_discounts = plain_discounts(count for counts in followers.values() for count in counts.values())
    token_discounts = plain_discounts(predecessors.values())
    bits = 0
    for ids in documents:
        for first, second in zip(["begin", *ids], ids, strict=False):
            continuation = interpolated(predecessors, second, token_discounts, 1 / vocab_size)
            bits -= math.log2(interpolated(followers[first], second, pair_discounts, continuation))
    return bits


def fitted(tokenizer, folder, *shards):
    """Each shard is a list of blocks."""
    files = [folder / f"shard-{number}" for number in range(len(shards))]
    for blocks, run in zip(shards, files, strict=True):
        write_run(count_pairs(tokenizer, [blocks.__iter__]), run)
    fit_bigram(merged_runs(files), tokenizer.table.kinds, folder / "model.npz")
    return BigramModel.load(folder / "model.npz")


def cut_anywhere(documents, choose):
    """Blocks that end in the middle of documents."""
    blocks, texts, continues = [], [], False
    for document in documents:
        for _ in range(choose.randrange(3)):
            cut = choose.randint(0, len(document))
            blocks.append(block_of([*texts, document[:cut].encode()], continues))
            texts, document, continues = [], document[cut:], True
        texts.append(document.encode())
    return [*blocks, block_of(texts, continues)]


@pytest.mark.parametrize("name", ["gpt2", "metaspace", "unigram", "word piece"])
@pytest.mark.parametrize("lines", [1, 20])
def test_bits_equal_the_plain_reference_in_any_blocks_runs_and_shards(samples, tmp_path, monkeypatch, name, lines):
    monkeypatch.setattr(counting, "SLOTS", 512)
    monkeypatch.setattr(runs, "PAIRS_A_GROUP", 64)
    monkeypatch.setattr(runs, "GROUPS_A_MERGE", 8)
    monkeypatch.setattr(windows, "WINDOW_BYTES", 900)
    monkeypatch.setattr(windows, "LEAD_IN_BYTES", 150)
    tokenizer, encode, choose = samples[name].tokenizer, samples[name].encode, random.Random(0)
    training = ["", *(made_up_text(lang, seed, lines) for lang in ("en", "hi") for seed in range(1, lines // 4 + 2))]
    model = fitted(tokenizer, tmp_path, cut_anywhere(training[:2], choose), cut_anywhere(training[2:], choose))

    topics = [[made_up_text("en", 50, 20), "", "tea"], ["𓀀 <s>"], [made_up_text("hi", 51, 9), made_up_text("te", 1, 1)]]
    text, training_ids = joined(*topics), list(map(encode, training))
    expected = [plain_bits(training_ids, map(encode, documents), tokenizer.vocab_size) for documents in topics]
    assert topic_bits(model, tokenizer, text, threads=2) == pytest.approx(expected, rel=1e-12)
    assert topic_bytes(text).tolist() == [len("".join(documents).encode()) for documents in topics]


def test_the_probabilities_after_any_token_add_up_to_one(samples, tmp_path):
    tokenizer = samples["gpt2"].tokenizer
    model = fitted(tokenizer, tmp_path, [block_of([made_up_text("en", 1, 200).encode()])])
    assert model.tables.discounts[1] != 0.5  # estimated, and not the fallback
    for start in ([], [int(tokenizer.encode(" t")[0])], [0]):
        bits = model.bits(concatenated([start, *([*start, token] for token in range(tokenizer.vocab_size))]))
        assert np.exp2(bits[0] - bits[1:]).sum() == pytest.approx(1)


def test_an_empty_training_text_is_refused(samples, tmp_path):
    with pytest.raises(InputError, match="has no tokens"):
        fitted(samples["gpt2"].tokenizer, tmp_path, [block_of([b""])])
