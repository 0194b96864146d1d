"""The corpora on which fairness.py measures, prepared and split as the fairness study does it."""

import gzip
import json
import random
import sysconfig
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from harness import DATA, ROOT, SCRATCH

from mergelab.corpus.downloads import fetch
from mergelab.corpus.shards import files_by_source
from mergelab.corpus.store import PARTS, Corpus
from mergelab.corpus.store.splitting import split_corpus
from mergelab.corpus.store.writing import prepare_shard
from mergelab.files import write_json, write_json_lines
from mergelab.pipeline.loading import load_config
from mergelab.settings import SplitSettings
from mergelab.studies.fairness.counts import Counted, count_joined
from mergelab.studies.shared.joining_jobs import join_text
from mergelab.studies.study import Joining

FOLDER = SCRATCH / "fairness"
NTREX = "eng arb ben fin guj hin jpn kan kor mal mar pan rus swa tam tel zho-CN".split()  # noqa: SIM905
UNEQUAL_MB = {"en": 6, "code": 3, "hi": 3, "bn": 1.5, "ta": 1, "te": 1, "mr": 0.5, "kn": 0.3}
CASES = ("ntrex-4", "unequal", "default", "fairness", "flores-13", "ntrex-17", "bible-sweep")


class Prepared(NamedTuple):
    folder: Path
    corpus: Path
    split: Path
    vocab_size: int
    languages: list[str]

    def index(self, part: str) -> Path:
        return self.folder / part / "index.json"

    def files(self, part: str) -> list[Path]:
        return [self.folder / part / f"{number}.txt" for number in range(len(self.languages))]

    def documents(self, part: str) -> list[list[str]]:
        """By language."""
        by_language: dict[str, list[str]] = {lang: [] for lang in self.languages}
        for document in Corpus(self.corpus, self.split, part, self.languages).documents():
            by_language[document.lang].append(document.text)
        return list(by_language.values())

    def counted(self, part: str, design: str) -> Counted:
        units = self.folder / part / "counts/units.json"
        write_json(units, count_joined(self.index(part), design, None, units, threads=1))
        return Counted.load(units)


def _ntrex(languages: list[str], vocab_size: int) -> dict[str, Any]:
    source = {"path": f"{DATA}/ntrex128/newstest2019-*.{{lang}}.txt", "topics": f"{DATA}/ntrex128/DOCUMENT_IDS.tsv"}
    fairness = {"corpus": "text", "languages": languages, "vocab_size": vocab_size}
    return {"corpora": {"text": [source | {"languages": languages}]}, "fairness": fairness}


def _documents(lang: str) -> list[str]:
    if lang == "code":
        return [file.read_text() for file in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))]
    with gzip.open(DATA / ("wiki_en/articles.jsonl.gz" if lang == "en" else f"bible_indic/{lang}.jsonl.gz")) as file:
        return [json.loads(line)["text"] for line in file]


def _unequal() -> dict[str, Any]:
    """Wikipedia's English, Python's standard library and six Indic Bibles, from 6 MB down to 0.3 MB."""
    rows = []
    for lang, megabytes in UNEQUAL_MB.items():
        documents, left = _documents(lang), megabytes * 10**6
        random.Random(lang).shuffle(documents)
        while left > 0:
            rows.append({"lang": lang, "topic": f"{lang}-{len(documents)}", "text": documents.pop()})
            left -= len(rows[-1]["text"].encode())
    write_json_lines(FOLDER / "unequal.jsonl", rows)
    fairness = {"corpus": "text", "languages": list(UNEQUAL_MB), "vocab_size": 16_000}
    return {"corpora": {"text": [{"path": str(FOLDER / "unequal.jsonl")}]}, "fairness": fairness}


def _config(case: str) -> Any:
    if case == "unequal":
        return load_config(overrides=_unequal())
    if case == "ntrex-4":
        return load_config(overrides=_ntrex(["eng", "hin", "tel", "jpn"], 8000))
    if case == "ntrex-17":
        return load_config(overrides=_ntrex(NTREX, 16_000))
    file = "config.yaml" if case == "default" else f"workflow/studies/{case}.yaml"
    return load_config([ROOT / file], {"data": str(DATA)})


@cache
def _corpus(case: str) -> Any:
    """Write the case's corpus, and return its fairness section."""
    config = _config(case)
    sources = config.context.corpora[config.fairness.corpus]
    downloads = {source.download.sha256: fetch(source.download) for source in sources if source.download}
    (FOLDER / case).mkdir(parents=True, exist_ok=True)
    prepare_shard(files_by_source(sources), downloads, FOLDER / case / "corpus.parquet")
    return config.fairness


def prepared(case: str, seed: int) -> Prepared:
    settings, folder = _corpus(case), FOLDER / case / f"seed{seed}"
    texts = Prepared(
        folder, FOLDER / case / "corpus.parquet", folder / "split.parquet", settings.vocab_size, settings.languages
    )
    split = SplitSettings(seed=seed)
    split_corpus(case, texts.corpus, texts.split, split)
    for part in PARTS:
        index = texts.index(part)
        write_json(index, join_text(texts.corpus, texts.split, Joining(case, split, part, settings.languages), index))
    return texts
