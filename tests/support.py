"""What many tests share: the pipeline and the CLI as a user runs them, the peers, and made-up text."""

import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import preloaded
import yaml

from mergelab.corpus.shards import files_by_source
from mergelab.corpus.store.writing import add_listings, prepare_shard, write_summary

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("MERGELAB_DATA", ROOT.parent / "shared" / "data"))
PEERS = Path(os.environ.get("MERGELAB_PEERS", ROOT / ".venv-peers")) / "bin" / "python"
LETTERS = {"en": "etaoinshrdlu", "hi": "कमनरसतहािीे्", "te": "కమనరసతలాిుే్", "mr": "कमनरळतचािीे्"}
LETTERS["ja"] = "のにはをた日本人大年学、"


def run(command, folder, succeeds=True, ulimit=None, **options):
    if ulimit:
        command = ["bash", "-c", f'ulimit {ulimit} && exec "$@"', "bash", *command]
    result = subprocess.run(command, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    assert (result.returncode == 0) == succeeds, result.stdout
    return result.stdout


def forked(arguments, folder, succeeds=True):
    """As `run` for `python ARGUMENTS`, without the time that importing takes."""
    status, printed = preloaded.python(arguments, folder)
    assert (status == 0) == succeeds, printed
    return printed


def snakemake(folder, config=None, *arguments, cores=2, succeeds=True, **options):
    """Run the pipeline in `folder`, first writing `config` there if one is given. Returns what it printed.

    It starts as a real command only if it has any of the `options` of `run`, such as `env`.
    """
    if config is not None:
        (folder / "config.yaml").write_text(yaml.safe_dump(config, allow_unicode=True, sort_keys=False))
    command = ["-m", "snakemake", *arguments, "-s", ROOT / "Snakefile", "--cores", str(cores)]
    if options:
        return run([sys.executable, *command], folder, succeeds, **options)
    return forked(command, folder, succeeds)


def build(folder, config=None, *arguments, **options):
    """As `snakemake`, but without the report."""
    return snakemake(folder, config, "results/findings.json", *arguments, **options)


def error_of(output):
    """The lines that a failed run ends with."""
    assert "Traceback" not in output
    return output[output.rindex("\nmergelab: ") if "\nmergelab: " in output else output.index("mergelab: ") :]


def outputs(folder):
    """The bytes of each result that does not hold a time, by its path."""
    files = (file for file in (folder / "results").rglob("*") if file.is_file() and file.name[0] != ".")
    by_name = {str(file.relative_to(folder / "results")): file for file in files}
    passing = ("logs/", "benchmarks/", ".ledger/", "OUTDATED.txt")
    return {name: file.read_bytes() for name, file in by_name.items() if not name.startswith(passing)}


def jobs_run(output):
    """The number of jobs of each rule that a run, or a dry run, lists."""
    table = output.partition("Job stats:")[2].partition("\ntotal")[0]
    return {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", table, re.MULTILINE) if rule != "all"}


def findings(folder, results="results"):
    return json.loads((folder / results / "findings.json").read_bytes())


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


def prepare_corpus(sources, downloads, folder):
    """Read sources into `folder`, as the one shard `corpus.parquet` and its `summary.json`."""
    listing = prepare_shard(files_by_source(sources), downloads, folder / "corpus.parquet")
    write_summary(add_listings("text", [listing], "."), folder / "summary.json")


def write_japanese(folder):
    """Write made-up sentences with readings, items, and an export of candidates. Returns the corpus's sources."""
    kana = str.maketrans(dict(zip("日本人大年学", "ひほんだねが", strict=True)))
    rows = [
        {"topic": topic, "text": text, "reading": text.translate(kana)}
        for topic in range(10)
        for text in made_up_text("ja", topic).replace(" ", "").split("\n")
    ]
    (folder / "japanese.jsonl").write_text("\n".join(map(json.dumps, rows)))
    items = [
        {"index": "7", "context_text": "日本の", "input": "ダイガク", "expected_output": ["大学"]},
        {"index": "9", "context_text": "", "input": "ニホンジン", "expected_output": ["日本人"]},
    ]
    exported = [
        {
            "query": item["input"],
            "left_context": item["context_text"] or None,
            "answers": item["expected_output"],
            "outputs": [{"text": text, "score": -1.0} for text in candidates],
        }
        for item, candidates in zip(items, (["大額", "大学", "大額"], ["二本人"]), strict=True)
    ]
    (folder / "items.json").write_text(json.dumps(items))
    (folder / "export.json").write_text(json.dumps({"n_best": 3, "items": exported[::-1]}))
    return [{"path": "japanese.jsonl", "lang": "ja"}]


TINY_MODEL = {"layers": 1, "width": 16, "heads": 2, "context": 16, "batch_size": 64}
TINY_WINDOW = {"corpus": "text", "cutoff": 500, "half_width": 80, "counterfactual_size": 700}
TINY_WINDOW |= {"alignments": [0], "inverted": [False]}
TINY_FAIRNESS = {"corpus": "text", "languages": ["en", "hi"], "vocab_size": 500, "weights": [[1, 2]]}
TINY_FAIRNESS |= {"tokenizers": ["generalist_same_design"]}
MARKUP = "<script>window.ran=1</script><img/src=x/onerror=window.ran=1>"


def write_every_section(folder):
    """Write a tiny study that has every section, on text that would be markup or formulas if it were not escaped."""
    folder = folder.resolve()
    (folder / "data").mkdir()
    rows = [
        {"lang": lang, "topic": f"=1+{topic}", "text": "\n".join([MARKUP] * 50 + [made_up_text(lang, topic)])}
        for lang in ("en", "hi")
        for topic in range(10)
    ]
    (folder / "data/text.jsonl").write_text("\n".join(map(json.dumps, rows)))
    for lang in ("en", "hi"):
        (folder / f"data/{lang}.page").write_text(made_up_text(lang, "page"))
    (folder / "gold.tsv").write_text("scripts\tscript s\n")
    config = {
        "data": str(folder / "data"),
        "corpora": {
            "text": [{"path": "{data}/text.jsonl", "credit": MARKUP}],
            "pages": [{"path": f"{folder}/data/{{lang}}.page"}],
            "ja": write_japanese(folder),
        },
        "fairness": {**TINY_FAIRNESS, "target": {"corpus": "pages"}, "baselines": ["sentencepiece"]},
        "window": {**TINY_WINDOW, "alignments": [0, 50], "gold": str(folder / "gold.tsv")},
        "sentencepiece": {"corpus": "text", "vocab_size": 400, "model_type": "unigram"},
        "efficiency": {"corpus": "text", "tokenizers": ["sentencepiece", "submission"]},
        "bias": {"model": TINY_MODEL, "steps": 4, "evaluations": 1},
        "tokenizers": {"base": {"corpus": "text", "vocab_size": [400, 450], "special_tokens": {"eos": MARKUP[:8]}}},
        "compare": {"corpus": "text", "tokenizers": ["base", "m050"]},
        "ime": {"corpus": "ja", "sentencepiece": {"vocab_size": 350}, "model": TINY_MODEL, "epochs": 1},
    }
    config["fairness"]["tokenizers"] = ["balanced", "generalist_solved", "submission"]
    config["ime"]["benchmarks"] = {"supplied": {"candidates": "export.json"}}
    (folder / "config.yaml").write_text(yaml.safe_dump(config, allow_unicode=True, sort_keys=False))
