import json
import os
import shutil
import sys

import pytest
from support import (
    ROOT,
    TINY_FAIRNESS,
    TINY_WINDOW,
    build,
    error_of,
    findings,
    jobs_run,
    made_up_text,
    outputs,
    run,
    snakemake,
    write_articles,
)

CONFIG = {
    "corpora": {"text": [{"path": "articles/{lang}__{topic}.txt"}]},
    "fairness": TINY_FAIRNESS,
    "window": TINY_WINDOW,
}
TRAINING = {"train_tokenizer", "train_counterfactual"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reruns")
    write_articles(folder)
    build(folder, CONFIG)
    return folder


def planned(folder, **changes):
    """The jobs that would run if keys of some sections changed."""
    config = {**CONFIG, **{name: {**CONFIG[name], **keys} for name, keys in changes.items()}}
    return jobs_run(build(folder, config, "--dry-run"))


def test_a_second_run_has_nothing_to_do(built):
    assert "Nothing to be done" in build(built, CONFIG)


def test_a_new_weight_vector_trains_once(built):
    following = dict.fromkeys(["choose_generalist", "measure_tokenizer", "gather_fairness", "findings"], 1)
    assert planned(built, fairness={"weights": [[1, 2], [1, 3]]}) == {"train_tokenizer": 1, **following}


def test_another_half_width_trains_nothing(built):
    assert planned(built, window={"half_width": 70}) == {"count_window": 1, "gather_windows": 1, "findings": 1}


def test_a_change_in_the_trainer_retrains_and_reads_no_text(built, tmp_path):
    shutil.copytree(ROOT / "src", tmp_path / "src")
    options = {"env": {**os.environ, "PYTHONPATH": str(tmp_path / "src")}}
    assert jobs_run(build(built, CONFIG, "--dry-run", **options)) == {}
    with (tmp_path / "src/mergelab/trainers/bpe/queue.py").open("a") as file:
        file.write("FLOOR_STEP = 3\n")
    jobs = jobs_run(build(built, CONFIG, "--dry-run", **options))
    assert jobs.keys() >= TRAINING
    assert not jobs.keys() & {"prepare_corpus", "prepare_text", "count_shard"}


def test_one_rule_can_be_rerun(built):
    assert jobs_run(build(built, CONFIG, "--dry-run", "--forcerun", "count_window")).keys() == {
        "count_window",
        "gather_windows",
        "findings",
    }


def test_results_without_their_record_are_not_trusted(built, tmp_path):
    build(built, CONFIG)
    config = {**CONFIG, "corpora": {"text": [{"path": f"{built}/articles/{{lang}}__{{topic}}.txt"}]}}
    shutil.copytree(built / "results", tmp_path / "results")
    assert jobs_run(build(tmp_path, config, "--dry-run")).keys() >= TRAINING


def test_studies_in_other_folders_leave_each_other_alone(built):
    before = outputs(built)
    other = {"results": "results/other", "corpora": CONFIG["corpora"], "split": {"seed": 1}, "window": TINY_WINDOW}
    (built / "other.json").write_text(json.dumps(other))
    run([sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "-c2", "--configfile", "other.json"], built)
    assert "fairness" not in findings(built / "results", "other")  # nothing comes from config.yaml
    shutil.rmtree(built / "results/other")
    assert (outputs(built), planned(built)) == (before, {})
    refusal = build(built, {**CONFIG, "results": "results/window"}, succeeds=False)
    assert "would share files with the study in" in error_of(refusal)
    refusal = build(
        built, {"window": {**TINY_WINDOW, "corpus": None, "dictionary": "results/window/dict.txt"}}, succeeds=False
    )
    assert "among this study's outputs" in error_of(refusal)


def test_edited_added_and_removed_files_and_sections_give_what_a_rebuild_gives(built, tmp_path):
    edited = built / "articles/en__t3.txt"
    times = edited.stat()
    edited.write_text(edited.read_text()[::-1])
    os.utime(edited, ns=(times.st_atime_ns, times.st_mtime_ns))  # as an unpacked archive would leave it
    assert jobs_run(build(built, CONFIG)).keys() >= {"prepare_corpus", *TRAINING}
    (built / "articles/en__a {new} topic.txt").write_text(made_up_text("en", "new"))
    assert "prepare_corpus" in jobs_run(
        build(built, CONFIG, "results/corpora/text/corpus.parquet", "--until", "prepare_corpus")
    )
    (built / "articles/hi__t0.txt").unlink()
    config = {key: value for key, value in CONFIG.items() if key != "fairness"}
    build(built, config)
    shutil.copytree(built / "articles", tmp_path / "articles")
    build(tmp_path, config)
    assert outputs(tmp_path).items() <= outputs(built).items()
    assert "fairness" not in findings(built)


def test_the_counts_do_not_depend_on_the_shards(tmp_path):
    for topic in range(5):
        (tmp_path / f"{topic}.txt").write_text(made_up_text("en", topic, 500) * 80)  # several row groups
    config = {"corpora": {"text": [{"path": "{topic}.txt"}]}, "split": "none", "window": TINY_WINDOW}
    dictionaries = []
    for shards in (1, 3):
        output = snakemake(tmp_path, {**config, "shards": shards}, "results/window/dict.txt")
        assert jobs_run(output)["count_shard"] == shards
        dictionaries.append((tmp_path / "results/window/dict.txt").read_bytes())
    assert dictionaries[0] == dictionaries[1]
    assert len({file.read_bytes() for file in tmp_path.rglob("*of3.npz")}) == 3
