"""A corpus in shards gives what it gives whole, and a new file is the only one that is read."""

import re
from collections import Counter
from pathlib import Path

import pytest
from support import TINY_WINDOW, jobs_run, made_up_text, snakemake

from mergelab.corpus import shards
from mergelab.corpus.readers import labelling, text
from mergelab.corpus.settings import Source
from mergelab.corpus.store import PARTS, Corpus, writing
from mergelab.corpus.store.overlap import compare_lines
from mergelab.counting.units import count_units
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.files import read_json, write_json
from mergelab.settings import SplitSettings
from mergelab.studies.shared import corpus_jobs, counting_jobs
from mergelab.studies.study import Counting

PATTERN = r"[^ ]+| +"


def run_jobs(folder, sources, split, shares, languages=None):
    """The rules' functions in the rules' order. Returns the corpus and all that is made from it."""
    listed = []
    (folder / "shards").mkdir(parents=True)
    for name, shard in shards.plan_shards(sources).items():
        listed.append(folder / "shards" / f"{name}.json")
        write_json(listed[-1], corpus_jobs.read_shard(shard.parts, [], listed[-1]))
    corpus = Corpus(folder / "corpus.json", folder / "split.parquet")
    write_json(corpus.path, corpus_jobs.list_shards("text", listed, folder / "summary.json"))
    corpus_jobs.split_topics("text", corpus.path, split, corpus.split)
    counting = Counting("text", split, "train", languages, pattern=PATTERN, normalization="NFC")
    lines, counts, units = [], [], 0
    for number, piece in enumerate((shard, (share, shares)) for shard in listed for share in range(shares)):
        lines.append(folder / f"lines-{number}.json")
        write_json(lines[-1], corpus_jobs.hash_piece(*piece, corpus.split, lines[-1]))
        counts.append(folder / f"counts-{number}.json")
        write_json(counts[-1], counting_jobs.count_piece(*piece, corpus.split, counting, counts[-1], 1))
        units += counting_jobs.count_piece_units(*piece, corpus.split, "train")
    index = folder / "languages.json"
    write_json(index, counting_jobs.add_pieces(counts, corpus.path, corpus.split, counting, index))
    counting_jobs.pool_pieces(counts, corpus.path, corpus.split, counting, folder / "pooled.npz")
    return corpus, {
        "summary": read_json(folder / "summary.json"),
        "documents": {part: list(corpus.select(part).documents()) for part in PARTS},
        "topics": corpus.topics(),
        "overlap": compare_lines(lines),
        "counts": {lang: words.to_counts() for lang, words in counting_jobs.load_word_counts(index).items()},
        "pooled": WordCounts.load(folder / "pooled.npz").to_counts(),
        "units": units,
    }


@pytest.fixture
def sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for topic in range(10):
        Path(f"hin_Deva__{topic}.txt").write_text(made_up_text("hi", topic, 4) + "\nthe same line")
        Path(f"ja__{topic}.txt").write_text(made_up_text("ja", topic, 4).replace(" ", ""))
    Path("rows.csv").write_text(
        "lang,text\n" + "".join(f"{lang},a{n} b\n" for n in range(5) for lang in ("hin_deva", *"wxyz"))
    )
    Path("lines.text").write_text("a\nb\nc\n")
    Path("ids").write_text("1\n2\n77\n")
    return [
        Source(path="{lang}__{topic}.txt"),
        Source(path="rows.csv"),
        Source(path="lines.text", lang="ja", topics="ids"),
    ]


@pytest.mark.parametrize("split", [SplitSettings(), SplitSettings(by="hash", train=0.7), None], ids=str)
def test_results_do_not_depend_on_the_shards(tmp_path, monkeypatch, sources, split):
    corpus, whole = run_jobs(tmp_path / "whole", sources, split, 1)
    assert len(corpus.shard_files) == 1
    trained = whole["documents"]["train"]
    for lang, counts in whole["counts"].items():
        words = (word for row in trained if row.lang == lang for word in re.findall(PATTERN, row.text))
        assert counts == Counter(map(str.encode, words))
    assert whole["counts"].keys() == {row.lang for row in trained} >= {"hin_Deva", "ja"}
    assert whole["pooled"] == sum(map(Counter, whole["counts"].values()), Counter())
    assert whole["units"] == sum(count_units(row.text.encode()) for row in trained)

    monkeypatch.setattr(shards, "SHARD_BYTES", 5 * shards.BYTES_FOR_OPENING)
    monkeypatch.setattr(text, "BLOCK_BYTES", 200)
    monkeypatch.setattr(text, "WINDOW_BYTES", 8)
    monkeypatch.setattr(writing, "ROW_GROUP_TABLES", 3)
    monkeypatch.setattr(labelling, "BLOCK_BYTES", 9)
    corpus, sharded = run_jobs(tmp_path / "sharded", sources, split, 2)
    assert len(corpus.shard_files) > 2
    assert sharded == whole


def test_counts_come_in_the_languages_asked_for(tmp_path, sources):
    assert list(run_jobs(tmp_path / "a", sources, None, 1, ["ja", "HIN_deva"])[1]["counts"]) == ["ja", "HIN_deva"]
    with pytest.raises(InputError, match="no text in the language 'te', only in hin_Deva, ja"):
        run_jobs(tmp_path / "b", sources, SplitSettings(), 1, ["ja", "te"])


def test_many_small_files_are_few_shards_and_a_new_one_changes_only_its_own(tmp_path):
    def planned():
        return {tuple(shard.files) for shard in shards.plan_shards([Source(path=str(tmp_path))]).values()}

    for number in range(20_000):
        (tmp_path / f"{number}.txt").touch()
    before = planned()
    assert 2 <= len(before) <= 12
    (tmp_path / "15000-new.txt").touch()
    assert len(before - planned()) == 1


def test_the_pipeline_reads_and_counts_only_a_new_file(tmp_path):
    def add_large_file(name):
        padding = " " * shards.LARGE_FILE_BYTES
        rows = "".join(f'{{"text": "{name} {number}"}}\n' for number in range(20))
        (tmp_path / f"{name}.jsonl").write_text(rows + padding)

    config = {"corpora": {"text": [{"path": "*.jsonl"}]}, "split": {"by": "hash"}, "window": TINY_WINDOW}
    counts = "results/corpora/text/hash-seed0-train0.6-validation0.2/counts/train-gpt2/pooled.npz"
    add_large_file("old")
    snakemake(tmp_path, config, counts)
    add_large_file("new")
    jobs = jobs_run(snakemake(tmp_path, config, counts))
    assert jobs == {"read_shard": 1, "list_shards": 1, "count_piece": 1, "pool_counts": 1}
    assert WordCounts.load(tmp_path / counts).to_counts().keys() >= {b"old", b"new"}
