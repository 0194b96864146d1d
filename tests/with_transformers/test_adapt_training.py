"""`adapt` with text: what is trained, what is measured, and the whole path as a user takes it."""

import json
import math
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
import transformers
import yaml
from adapt_support import same_bits, stored, write_base, write_model
from support import ROOT, cli, findings, jobs_run, made_up_text, snakemake, write_articles

import mergelab
from mergelab import InputError
from mergelab.adapting import training
from mergelab.adapting.adapting import Texts, adapt_model
from mergelab.adapting.bigrams import DISCOUNT, Bigrams
from mergelab.adapting.model import open_model
from mergelab.adapting.network import WORD, Example, load_network
from mergelab.adapting.options import AdaptOptions
from mergelab.adapting.texts import Excerpt
from mergelab.corpus.blocks import blocks_of
from mergelab.runtimes.checking import check

pytestmark = pytest.mark.filterwarnings("ignore:The new tokens are untrained")
LINES = {"documents": "lines", "threads": 1}
WIDE = {"initializer_range": 0.2}  # so that a random model's tokens are not all equally likely
MODELS = {
    "tied": ("LlamaForCausalLM", {"tie_word_embeddings": True, "dtype": torch.bfloat16}),
    "untied with a bias, in shards": ("PhiForCausalLM", {"shard": "20KB"}),
    "scaled and capped": (
        "Gemma2ForCausalLM",
        {"num_key_value_heads": 2, "head_dim": 16, "final_logit_softcapping": 8.0},
    ),
    "masked": ("BertForMaskedLM", {}),
}


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("adapt")
    write_base(folder)
    write_model(folder / "model", folder / "base", **WIDE)
    return folder


@torch.no_grad()
def bits_per_byte(folder, file):
    """By transformers' own loss, a line at a time."""
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    lines, nats = file.read_text().splitlines(), 0
    for line in lines:
        ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer.encode(line, add_special_tokens=False)]])
        nats += model(ids, labels=ids).loss.item() * (ids.shape[1] - 1)
    return nats / math.log(2) / len("".join(lines).encode())


@pytest.mark.parametrize("name", MODELS)
def test_only_the_new_rows_learn(base, tmp_path, name):
    kind, settings = MODELS[name]
    model = write_model(tmp_path / "model", base / "base", kind, **settings, **WIDE)
    given = {"heldout": base / "hi-test.txt", "served": base / "en-test.txt", **LINES}
    # One step sets how likely each new token is. That is all that a masked model with random weights can learn.
    one_step = {} if name == "masked" else {"files": base / "hi.txt", "train_tokens": 1}
    untrained = mergelab.adapt(model, base / "extended", out=tmp_path / "start", **one_step, **given)
    trained = mergelab.adapt(
        model, base / "extended", base / "hi.txt", out=tmp_path / "out", train_tokens=8000, **given
    )

    assert trained.heldout.bits_per_byte_after < 0.95 * untrained.heldout.bits_per_byte_after
    assert 8000 <= trained.training.tokens < 8100
    before, start, after = map(stored, (model, tmp_path / "start", tmp_path / "out"))
    assert before.keys() == after.keys()
    for key, old in before.items():
        assert same_bits(after[key][: len(old)], old), key
        assert len(after[key]) == len(old) or (after[key][len(old) :] != start[key][len(old) :]).float().mean() > 0.9
    if name != "masked":
        for measured, file in [(trained.heldout, base / "hi-test.txt"), (trained.served, base / "en-test.txt")]:
            assert measured.bits_per_byte_before == pytest.approx(bits_per_byte(model, file), rel=1e-4)
            assert measured.bits_per_byte_after == pytest.approx(bits_per_byte(tmp_path / "out", file), rel=1e-4)


@torch.no_grad()
def test_a_chat_model_is_measured_after_the_end_of_a_document(base, tmp_path):
    special = {"bos": "<|im_start|>", "eos": "<|im_end|>", "extra": ["<|endoftext|>", "<mask>"]}
    tokenizer = mergelab.train(base / "en.txt", "gpt2", 300, special_tokens=special)
    tokenizer.save(tmp_path / "tokenizer")
    folder = write_model(tmp_path / "model", tmp_path / "tokenizer", **WIDE)
    network = load_network(open_model(str(folder)), torch.device("cpu"))
    ids = torch.tensor([[tokenizer.ids["<|endoftext|>"], *tokenizer.encode("one tree")]])
    nats = network.module(ids, labels=ids).loss.item() * (ids.shape[1] - 1)
    assert network.score([Excerpt("one tree")], is_plain=True).bits[0] == pytest.approx(nats / math.log(2), rel=1e-4)


def test_served_text_is_protected(base, tmp_path, monkeypatch):
    def change():
        options = {"out": tmp_path, "train_tokens": 4000, **LINES}
        return mergelab.adapt(base / "model", base / "extended", base / "hi.txt", **options).served.change.mean

    protected = change()
    monkeypatch.setattr(training, "SERVED_WEIGHT", 0)
    assert protected < 0.7 * change()


def test_the_sampled_softmax_gives_the_models_own_loss(base):
    network = load_network(open_model(str(base / "model")), torch.device("cpu"))
    batch = network.examples([Excerpt(made_up_text("en", 3, 1))], np.random.default_rng(0), is_plain=True)
    trainer = training.Trainer(network, range(300, 320))
    trainer.chances[:] = 0.5
    sampled = [
        trainer._text_losses(training.Batch(batch, None), np.random.default_rng(seed))[0].mean().item()
        for seed in range(20)
    ]
    ids = torch.tensor([[batch[0].inputs[0], *batch[0].targets]])
    assert np.mean(sampled) == pytest.approx(network.module(ids, labels=ids).loss.item(), rel=0.01)


def test_bigrams_agree_with_counting_without_each_pair():
    random = np.random.default_rng(0)
    pairs = list(map(tuple, np.minimum(random.geometric(0.3, (80, 2)), 19).tolist()))

    def probability(counted, before, after):
        followers, distinct = [second for first, second in counted if first == before], set(counted)
        share = sum(second == after for _, second in distinct) / len(set(pairs))
        kept = max(followers.count(after) - DISCOUNT, 0)
        return (kept + DISCOUNT * len(set(followers)) * share) / len(followers) if followers else share

    before, after = np.array(pairs).T
    bigrams = Bigrams([Example(before, after)], 20)
    whole = [[probability(pairs, first, second) for second in range(20)] for first in before]
    assert bigrams.probabilities(before, np.arange(20)) == pytest.approx(np.array(whole), abs=1e-6)
    assert np.sum(whole, axis=1) == pytest.approx(1)
    left_out = [probability(pairs[:number] + pairs[number + 1 :], *pair) for number, pair in enumerate(pairs)]
    assert bigrams.left_out(before, after) == pytest.approx(left_out, abs=1e-6)


def test_bigrams_give_way_to_a_better_model(base):
    trainer = training.Trainer(load_network(open_model(str(base / "model")), torch.device("cpu")), [7])
    for _ in range(200):  # the model is the better after the old token 3, and the worse after the new token 7
        shares = trainer._bigram_shares(np.array([3, 7]), np.array([0.1, 0.1]), torch.tensor([0.5, 0.01]))
    assert shares.tolist() == pytest.approx([0.01, training.MOST_BIGRAM_SHARE])


@torch.no_grad()
def test_a_masked_model_is_measured_on_whole_words(base, tmp_path):
    """The estimate is against each measured word's exact bits, with its tokens filled in from left to right."""
    folder = write_model(tmp_path, base / "base", "BertForMaskedLM", **WIDE)
    network, text = load_network(open_model(str(folder)), torch.device("cpu")), made_up_text("hi", 3, 20).split("\n")
    nats = size = 0
    for line in text:
        words = [network.tokenizer.encode(word) for word in WORD.findall(line)]
        ids, starts = torch.tensor([token for word in words for token in word]), np.cumsum([0, *map(len, words)])
        for number in range(0, len(words), 2):
            size += len(WORD.findall(line)[number].encode())
            positions = torch.arange(starts[number], starts[number + 1])
            masked = ids.repeat(len(positions), 1)
            for row, position in enumerate(positions):
                masked[row, position : starts[number + 1]] = network.tokenizer.mask_token_id
            nats -= (
                network.module(masked)
                .logits[range(len(positions)), positions]
                .log_softmax(1)[range(len(positions)), ids[positions]]
                .sum()
            )
    scores = network.score(list(map(Excerpt, text)), is_plain=True)
    assert scores.bytes.sum() == size
    assert scores.bits.sum() == pytest.approx(nats.item() / math.log(2), rel=0.05)


def test_a_resumed_run_ends_as_an_unbroken_one(base, tmp_path, monkeypatch):
    checkpoint, steps, step = training.Checkpoint(tmp_path / "state", 0), [], training.Trainer.step

    def run(name, seed=0):
        text = Texts([lambda: blocks_of((base / "hi.txt").read_bytes().splitlines())])
        model, tokenizer = open_model(str(base / "model")), mergelab.load_tokenizer(base / "extended")
        steps.clear()
        adapt_model(model, tokenizer, tmp_path / name, text, AdaptOptions(2000, seed=seed), checkpoint)
        return (tmp_path / name / "model.safetensors").read_bytes()

    def breaking_at(last):
        def counted(self, batch, number, *others):
            if number == last:
                raise KeyboardInterrupt
            steps.append(number)
            return step(self, batch, number, *others)

        monkeypatch.setattr(training.Trainer, "step", counted)

    whole = run("whole")
    for seed, first_step in [(0, 6), (1, 0)]:  # another run's state is not taken up
        breaking_at(6)
        with pytest.raises(KeyboardInterrupt):
            run("resumed", seed)
        breaking_at(None)
        assert run("resumed") == whole and steps[0] == first_step and not checkpoint.file.exists()


def test_a_pruned_model_is_measured_and_not_trained(base, tmp_path):
    adaptation = mergelab.adapt(base / "model", base / "pruned", base / "en.txt", out=tmp_path, **LINES)
    assert adaptation.training is None and adaptation.heldout.tokens_after > adaptation.heldout.tokens_before


def test_text_that_cannot_serve_is_refused(base, tmp_path):
    (tmp_path / "copy.txt").write_bytes((base / "hi-test.txt").read_bytes())
    t5 = write_model(tmp_path / "t5", base / "base", "T5ForConditionalGeneration", d_ff=8, num_layers=1)
    cases = [
        (base / "model", base / "hi.txt", {"heldout": base / "hi.txt"}, "among the files to train on"),
        (base / "model", tmp_path / "copy.txt", {"heldout": base / "hi-test.txt"}, "no text is left"),
        (base / "model", base / "en.txt", {}, "none of the new tokens"),
        (base / "model", None, {"train_tokens": 5}, "needs text"),
        (t5, base / "hi.txt", {}, "encoder-decoder"),
    ]
    for model, text, options, cause in cases:
        with pytest.raises(InputError, match=cause):
            mergelab.adapt(model, base / "extended", text, out=tmp_path / "out", **options, **LINES)
        assert not list((tmp_path / "out").glob("*"))


def test_adding_a_language_on_the_command_line(base, tmp_path):
    cli(tmp_path, "extend", base / "model", base / "hi.txt", "--add", 60, "--out", "tokenizer")
    printed = cli(tmp_path, "adapt", base / "model", "tokenizer", base / "hi.txt", "--out", "model", "--threads", 1)
    heldout, served = printed.splitlines()[-2:]
    assert "60 tokens are new" in printed and served.startswith("already served")
    before, after = map(float, heldout.split()[4:6])
    assert after < before / 2
    verdicts = {name: runtime.verdict for name, runtime in check(tmp_path / "model").runtimes.items()}
    assert verdicts["transformers"] == "same" and "differs" not in verdicts.values()
    written = transformers.pipeline("text-generation", str(tmp_path / "model"))("कमन", max_new_tokens=3)
    assert written[0]["generated_text"].startswith("कमन")


def test_a_study_resumes_after_a_kill(base, tmp_path):
    each = {"model": str(base / "model"), "tokenizer": "extended", "corpus": "text", "train_tokens": 30_000}
    config = {
        "corpora": {"text": write_articles(tmp_path, ["hi"])},
        "tokenizers": {"extended": {"extend": str(base / "model"), "corpus": "text", "add": 60}},
        "adapt": {"hindi": {**each, "checkpoint_seconds": 0}},
    }
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "--cores", "1"]
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True) as killed:
        while not (tmp_path / "results/adapt/.hindi.checkpoint").exists():
            assert killed.poll() is None
            time.sleep(0.02)
        os.killpg(killed.pid, signal.SIGKILL)

    snakemake(tmp_path, cores=1)
    assert "resumed after step" in (tmp_path / "results/logs/adapt_model/hindi.log").read_text()
    adapted = findings(tmp_path)["adapt"]["hindi"]
    assert adapted["heldout"]["source"] == "given" and adapted["heldout"]["change"]["upper"] < 0
    assert adapted["versions"]["transformers"] == transformers.__version__
    assert not adapted["is_seen_by_tokenizer"] and str(base) not in json.dumps(adapted)
    assert f"{-adapted['heldout']['change']['mean']:.1%} fewer bits" in (tmp_path / "results/report.html").read_text()
    assert transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "results/adapt/hindi").config.vocab_size == 460

    config["adapt"]["hindi"] |= {"device": "gpu"}
    planned = snakemake(tmp_path, config, "--dry-run", cores=1)
    assert "gpu=1" in planned and jobs_run(planned).keys() == {
        "adapt_model",
        "gather_models",
        "findings",
        "write_report",
    }
