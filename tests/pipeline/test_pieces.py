"""A corpus in several pieces gives the results of the same text in one, and a new file is the only text read again."""

import json
from itertools import count

import pyarrow.parquet as pq
import pytest
from support import TINY_MODEL, jobs_run, made_up_text, outputs, snakemake

from mergelab.corpus import shards

# The jobs for each piece. The two recipes have other languages, and so a count each.
PIECE_RULES = {"read_shard": 1, "count_piece": 2, "hash_lines": 1, "copy_heldout": 1, "list_words": 1}
SECTIONS = {
    "fairness": {"corpus": "text", "languages": ["en", "hi", "ja"], "vocab_size": 500, "tokenizers": ["balanced"]},
    "tokenizers": {"base": {"corpus": "text", "vocab_size": 450, "weights": "balanced"}},
    "efficiency": {"corpus": "text", "tokenizers": ["base"], "languages": ["hi", "en"], "part": "train"},
    "compare": {"corpus": "text", "tokenizers": ["base"], "lm": {"seeds": 1, "steps": 1, "model": TINY_MODEL}},
}


def name_that_ends_a_shard(start):
    names = (f"{start}{number}.jsonl" for number in count())
    return next(name for name in names if int.from_bytes(shards._digest(name)) % shards.SHARD_BYTES < 1 << 15)


def write_file(path, number):
    """Topics run through all files, one file lacks a language, and one spells it in its own way."""
    languages = [["en", "hi", "ja"], ["ja", "EN"], ["hi", "en", "ja"], ["en"]][number]
    rows = [
        {"lang": lang, "topic": f"t{topic}", "text": made_up_text(lang.lower(), f"{topic}-{number}", 4) + "\nThe end."}
        for topic in range(number * 5, number * 5 + 20)
        for lang in languages
    ]
    for row in rows:
        row["text"] = row["text"].replace(" ", "") if row["lang"] == "ja" else row["text"]
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def contents(folder):
    """A table's rows count, and not how they are grouped."""
    files = outputs(folder)
    return files | {name: pq.read_table(folder / "results" / name) for name in files if name.endswith("labels.parquet")}


@pytest.mark.parametrize("by", ["hash", pytest.param("shuffle", marks=pytest.mark.exhaustive)])
def test_pieces_give_the_results_of_one_and_only_a_new_one_is_read(tmp_path, by):
    one, several = tmp_path / "one", tmp_path / "several"
    for number, start in enumerate("abc"):
        write_file(one / "text/all.jsonl", number)
        write_file(several / "text" / name_that_ends_a_shard(start), number)
    split = {"by": by, "train": 0.6, "validation": 0.2}
    config = {"corpora": {"text": [{"path": "text/*.jsonl"}]}, "split": split, **SECTIONS}
    texts = [f"results/compare/tokenizers/base/tokens/{part}/index.json" for part in ("train", "test")]
    targets = [*texts, *(f"results/{section}/findings.json" for section in ("fairness", "tokenizers", "efficiency"))]
    assert "copy_heldout" not in jobs_run(snakemake(one, config, *targets))
    jobs = jobs_run(snakemake(several, config, *targets))
    assert {rule: jobs[rule] / 3 for rule in PIECE_RULES} == PIECE_RULES
    assert jobs["encode_piece"] == 3
    expected, found = contents(one), contents(several)
    compared = [name for name in expected if not name.startswith(("corpora", "fairness/counts", "efficiency/words"))]
    assert len(compared) > 20
    assert [name for name in compared if expected[name] != found[name]] == []

    write_file(several / "text" / name_that_ends_a_shard("d"), 3)
    jobs = jobs_run(snakemake(several, config, *targets, "--dry-run"))
    expected_jobs = PIECE_RULES if by == "hash" else {"read_shard": 1}
    assert {rule: jobs[rule] for rule in expected_jobs} == expected_jobs
