"""What the Snakefile needs to lay out a study: its config, paths, fingerprints and resources."""

import math
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from mergelab.corpus.patterns import find_files
from mergelab.corpus.settings import Download
from mergelab.errors import InputError
from mergelab.fingerprint import code_fingerprint
from mergelab.pipeline.config import Config
from mergelab.pipeline.inputs import named_inputs
from mergelab.pipeline.loading import load_config
from mergelab.pipeline.results import ResultsFolder
from mergelab.settings import SplitSettings

SHARD_BYTES = 1 << 30


def _config_of(given: Mapping[str, Any], command_line: Any) -> Config:
    """Read the config files afresh, as Snakemake reads `no` as false. A host workflow's config is taken as given."""
    if given != command_line.overwrite_config:
        return load_config(overrides=given)
    return load_config(command_line.configfiles or ["config.yaml"], command_line.config)


def _size_mb(inputs: Any) -> float:
    """Snakemake's own figure leaves out what is inside folders."""
    inside = (file for path in inputs if Path(path).is_dir() for file in Path(path).rglob("*"))
    return inputs.size_mb + sum(file.stat().st_size for file in inside) / 2**20


class Plan:
    """One study, as rules see it. `root` is the folder of the Snakefile."""

    def __init__(self, given: Mapping[str, Any], command_line: Any, root: str) -> None:
        try:
            self.config = _config_of(given, command_line)
            self.results = ResultsFolder(self.config.results)
            self.results.check_apart()
            for file in named_inputs(self.config):
                self.results.check_input(file)
            self.results.renew_foreign_stamp()
        except (InputError, OSError) as error:
            sys.exit(f"mergelab: {error}")
        self.root = Path(root)
        self.environment = str(self.root / "envs" / "pipeline.yaml")
        self.downloads: dict[str, Download] = {}
        self.splits: dict[str, SplitSettings | None] = {}
        self.source_files = cache(self._source_files)

    def path(self, relative: str) -> str:
        return f"{self.results.path}/{relative}"

    def log(self, name: str) -> str:
        return self.path(f"logs/{name}.log")

    def benchmark(self, name: str) -> str:
        return self.path(f"benchmarks/{name}.tsv")

    def code(self, script: str) -> str:
        """For `params`: changes with the script and with all the code that it runs."""
        return code_fingerprint(self.root / "scripts" / script)

    def stamps(self, files: Iterable[str]) -> dict[str, tuple[int, int]]:
        """For `params`: changes when a user's file does, even to an older one, which Snakemake would overlook."""
        return {file: ((status := Path(file).stat()).st_size, status.st_ctime_ns) for file in files}

    def listable(self, files: Iterable[str]) -> list[str]:
        """For `input`: those of a user's files whose path has no brace, which Snakemake would read as a wildcard.

        So scripts take such paths from `params`, and `stamps` notices their changes.
        """
        return [str(Path(file)) for file in files if "{" not in file]

    def resources(self, mem_mb: int = 500, mem_per_mb: float = 4, minutes: int = 5, minutes_per_gb: float = 10) -> Any:
        """For `resources`: memory and time that follow the size of the inputs, and double with each retry."""

        def scaled(base: int, per_mb: float) -> Callable[..., int]:
            return lambda wildcards, input, attempt: math.ceil(base + per_mb * _size_mb(input)) * 2 ** (attempt - 1)

        return {"mem_mb": scaled(mem_mb, mem_per_mb), "runtime": scaled(minutes, minutes_per_gb / 1024)}

    def download(self, download: Download) -> str:
        """The file that the `download` rule fetches."""
        self.downloads[download.sha256] = download
        return self.path(f"downloads/{download.sha256}")

    def _source_files(self, corpus: str) -> list[str]:
        sources = self.config.corpora[corpus]
        files = [match.path for s in sources if not s.download for match in find_files(s.path, s.languages)]
        return files + [source.topics.path for source in sources if source.topics]

    def corpus(self, name: str) -> str:
        return self.path(f"corpora/{name}/corpus.parquet")

    def corpus_summary(self, name: str) -> str:
        return self.path(f"corpora/{name}/summary.json")

    def _split_folder(self, corpus: str, split: SplitSettings | None) -> str:
        """Named after its settings, so that studies with the same split share what follows from it."""
        name = f"seed{split.seed}-train{split.train}-validation{split.validation}" if split else "whole"
        self.splits[name] = split
        return self.path(f"corpora/{corpus}/{name}")

    def split(self, corpus: str, split: SplitSettings | None) -> str:
        return f"{self._split_folder(corpus, split)}/split.parquet"

    def overlap(self, corpus: str, split: SplitSettings | None) -> str:
        """JSON: how much held-out text the training text repeats."""
        return f"{self._split_folder(corpus, split)}/overlap.json"

    def dictionary(self, corpus: str, split: SplitSettings | None, part: str, design: str) -> str:
        """The dictionary of one part of a split, each document pre-tokenised apart."""
        return f"{self._split_folder(corpus, split)}/{part}-{design}.npz"

    def units(self, corpus: str, split: SplitSettings | None, part: str) -> str:
        """JSON: the number of units in one part of a split."""
        return f"{self._split_folder(corpus, split)}/{part}-units.json"

    def sentencepiece_files(self, folder: str) -> dict[str, str]:
        """The outputs of training a SentencePiece model."""
        files = {name: f"tokenizer.{name}" for name in ("model", "vocab", "json")}
        files |= {"config": "tokenizer_config.json", "summary": "training.json"}
        return {name: self.path(f"{folder}/{file}") for name, file in files.items()}

    def grid_files(self, role: str) -> dict[str, str]:
        """The files of a `model` or a `counterfactual` of the grid."""
        files = ("tokenizer.json", "vocab.json", "merges.txt")
        return {Path(file).stem: self.path(f"window/{{grid_name}}/{role}/{file}") for file in files}

    def window_dictionary(self, part: str) -> str:
        """The window study's counts on one part: the user's dict.txt, or its corpus's."""
        window: Any = self.config.window
        if window.dictionary:
            return self.path("window/imported-dictionary.npz")
        return self.dictionary(window.corpus, window.split, part, "gpt2")

    def shard_files(self, corpus: str, split: str, part: str, design: str) -> list[str]:
        """The dictionaries that add up to one part's."""
        size = sum(size for size, _ in self.stamps(self.source_files(corpus)).values())
        shards = self.config.shards or 1 + size // SHARD_BYTES
        return [self.path(f"corpora/{corpus}/{split}/{part}-{design}.shard{i}of{shards}.npz") for i in range(shards)]
