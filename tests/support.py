"""What many tests share: the pipeline and the CLI as a user runs them, the peers, and made-up text."""

import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("MERGELAB_DATA", ROOT.parent / "shared" / "data"))
PEERS = Path(os.environ.get("MERGELAB_PEERS", ROOT / ".venv-peers")) / "bin" / "python"
LETTERS = {"en": "etaoinshrdlu", "hi": "कमनरसतहािीे्", "te": "కమనరసతలాిుే్", "mr": "कमनरळतचािीे्"}


def run(command, folder, succeeds=True, **options):
    result = subprocess.run(command, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    assert (result.returncode == 0) == succeeds, result.stdout
    return result.stdout


def snakemake(folder, config=None, *arguments, cores=2, succeeds=True, **options):
    """Run the pipeline in `folder`, first writing `config` there if one is given. Returns what it printed."""
    if config is not None:
        (folder / "config.yaml").write_text(yaml.safe_dump(config, allow_unicode=True, sort_keys=False))
    command = [sys.executable, "-m", "snakemake", *arguments, "-s", ROOT / "Snakefile", "--cores", str(cores)]
    return run(command, folder, succeeds, **options)


def jobs_run(output):
    """The number of jobs of each rule that a run, or a dry run, lists."""
    table = output.partition("Job stats:")[2].partition("\ntotal")[0]
    return {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", table, re.MULTILINE) if rule != "all"}


def findings(folder):
    return json.loads((folder / "results" / "findings.json").read_bytes())


def cli(folder, *arguments, succeeds=True):
    return run([Path(sys.executable).with_name("mergelab"), *map(str, arguments)], folder, succeeds)


def peer(script, request):
    """Run `tests/peers/SCRIPT` among the peer libraries. It reads JSON from stdin and writes JSON to stdout."""
    assert PEERS.is_file(), "the peers' environment is missing: run `make test`"
    command = [PEERS, ROOT / "tests" / "peers" / script]
    result = subprocess.run(command, input=json.dumps(request), text=True, capture_output=True)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def made_up_text(lang, seed, lines=20):
    """Lines of Zipf-distributed words in a language's script. The seed chooses the text, not the vocabulary."""
    words = random.Random(lang)
    stems = ["".join(words.choices(LETTERS[lang], k=words.randint(2, 6))) for _ in range(400)]
    vocabulary = [stem + ending for stem in stems for ending in ("", LETTERS[lang][:2], LETTERS[lang][6])]
    choose = random.Random(f"{lang}{seed}")
    weights = [1 / rank for rank in range(1, len(vocabulary) + 1)]
    return "\n".join(" ".join(choose.choices(vocabulary, weights, k=12)) + "." for _ in range(lines))


def write_articles(folder, languages=("en", "hi"), topics=10, lines=20):
    """Write a made-up corpus, a file for each language and topic, and return its sources for a config."""
    (folder / "articles").mkdir(exist_ok=True)
    for lang in languages:
        for topic in range(topics):
            (folder / "articles" / f"{lang}__t{topic}.txt").write_text(made_up_text(lang, topic, lines))
    return [{"path": "articles/{lang}__{topic}.txt"}]
