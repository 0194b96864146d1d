"""The wheel in a clean environment, the workflow as a module, and the laptop profile."""

import os
import re
import sys

import pytest
import yaml
from support import ROOT, TINY_WINDOW, build, cli, forked, outputs, run, write_articles

CONFIG = {"corpora": {"text": [{"path": "articles/{lang}__{topic}.txt"}]}, "split": "none", "window": TINY_WINDOW}
SNAKEMAKE = ["-m", "snakemake"]


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    write_articles(folder)
    build(folder, CONFIG)
    return outputs(folder)["findings.json"]


def fill(folder):
    write_articles(folder)
    (folder / "config.yaml").write_text(yaml.safe_dump(CONFIG))


def test_the_installed_wheel_runs_a_study_in_another_folder(local, tmp_path):
    run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", ROOT], tmp_path)
    run([sys.executable, "-m", "venv", "--without-pip", "clean"], tmp_path)
    programs = tmp_path / "clean/bin"
    pins = ["--constraint", ROOT / "envs/pipeline.txt"]
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--python", "clean"]
    run([*install, *pins, *tmp_path.glob("*.whl")], tmp_path)
    options = {"env": {key: value for key, value in os.environ.items() if not key.startswith("PYTHON")}}
    run([programs / "mergelab", "init", "my study"], tmp_path, **options)
    study = tmp_path / "my study"
    assert "count_window" in run([programs / "snakemake", "--dry-run"], study, **options)
    fill(study)
    output = run([programs / "snakemake", "--cores", "2"], study, **options)
    assert "Report: results/report.html" in output
    assert outputs(study)["findings.json"] == local


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    assert "nothing was written" in cli(tmp_path, "init", ".", succeeds=False)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_another_workflow_takes_it_in_as_a_module(local, tmp_path):
    write_articles(tmp_path)
    (tmp_path / "host.yaml").write_text(yaml.safe_dump({"other": 1, "mergelab": CONFIG}))
    (tmp_path / "Snakefile").write_text(
        'from mergelab.locations import SNAKEFILE\nconfigfile: "host.yaml"\n'
        'module mergelab:\n    snakefile: SNAKEFILE\n    config: config["mergelab"]\n'
        "use rule * from mergelab as mergelab_*\n"
    )
    forked([*SNAKEMAKE, "--cores", "2", "mergelab_all"], tmp_path)
    assert outputs(tmp_path)["findings.json"] == local


def test_the_laptop_profile_limits_memory(tmp_path):
    cli(tmp_path, "init", ".")
    fill(tmp_path)
    output = forked([*SNAKEMAKE, "--profile", "profiles/laptop", "--until", "list_shards"], tmp_path)
    assert re.search("Provided resources: .*mem_mb=", output)
