"""What the Snakefile needs to lay out a study: its config, its paths, its jobs' calls and their resources."""

import math
import sys
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from mergelab.errors import InputError
from mergelab.fingerprint import digest_of
from mergelab.pipeline.config import Config
from mergelab.pipeline.corpus_paths import CorpusPaths
from mergelab.pipeline.engine import CommandLine
from mergelab.pipeline.jobs import RuleCall
from mergelab.pipeline.loading import load_config
from mergelab.pipeline.results import ResultsFolder
from mergelab.tokenizer.specs import files_of

SNAKEMAKE_MB = 350  # under SLURM, a job's memory also holds the two Snakemake processes that start it
# A number, or a function of the wildcards that gives it.
Amount = float | Callable[[Any], float]


def _config_of(given: Mapping[str, Any], command_line: CommandLine | None) -> Config:
    """Read the config files afresh, as Snakemake reads `no` as false. A host workflow's config is taken as given."""
    if command_line is None:
        return load_config(overrides=given)
    return load_config(command_line.configfiles or ["config.yaml"], command_line.config)


class Plan(CorpusPaths):
    """One study, as rules see it. `root` is the folder of the Snakefile.

    A job on a cluster parses the workflow afresh and evaluates its own rule alone. So nothing here is filled in as
    rules ask for it: every table follows from the config.
    """

    def __init__(self, given: Mapping[str, Any], command_line: CommandLine | None, root: Path) -> None:
        try:
            self.config = _config_of(given, command_line)
            self.context = self.config.context
            self._made_tokenizers = self.context.tokenizers
            self.results = ResultsFolder(self.config.results)
            self.results.check_apart()
            for file in self.files_read:
                self.results.check_input(file)
        except (InputError, OSError) as error:
            sys.exit(f"mergelab: {error}")
        self.root = root
        self.script = str(self.root / "scripts" / "run_job.py")
        self.environment = str(self.root / "envs" / "pipeline.yaml")
        self.gpu_environment = str(self.root / "envs" / "gpu.yaml")

    def path(self, relative: str) -> str:
        return str(self.results.path / relative)

    def job(self, function: str, /, **arguments: Any) -> RuleCall:
        """For `params.job`: the function to call, as "module:name" within the package, and its settings.

        The job reruns when these arguments change, or the code that the function reaches. The argument `files` lists
        the user's files that it reads, and it reruns when their contents change. The argument `looks_up` lists
        functions that it finds by a name which its code does not spell out.
        """
        return RuleCall(f"mergelab.{function}", arguments, self.results.path)

    def resources(
        self,
        mem_mb: Amount = 500,
        mem_per_mb: Amount = 4,
        minutes: Amount = 5,
        minutes_per_gb: Amount = 10,
        size_mb: Amount | None = None,
    ) -> dict[str, Callable[..., int]]:
        """For `resources`: memory and time that follow `size_mb`, by default the inputs', and double on each retry."""

        def scaled(base: Amount, rate: Amount, unit_mb: int, extra: int = 0) -> Callable[..., int]:
            def request(wildcards: Any, input: Any, attempt: int) -> int:
                def value(amount: Amount) -> float:
                    return amount(wildcards) if callable(amount) else amount

                size = input.size_mb if size_mb is None else value(size_mb)
                return math.ceil(extra + value(base) + value(rate) * size / unit_mb) * 2 ** (attempt - 1)

            return request

        return {"mem_mb": scaled(mem_mb, mem_per_mb, 1, SNAKEMAKE_MB), "runtime": scaled(minutes, minutes_per_gb, 1024)}

    def size_beside_mb(self, index: str) -> float:
        """For `resources`: the size of the files in an index's folder. Snakemake asks again once they exist."""
        return sum(file.stat().st_size for file in Path(index).parent.glob("[!.]*") if file.is_file()) / 2**20

    @cached_property
    def outside_tokenizers(self) -> dict[str, str]:
        """The tokenizers that the config uses and does not make, by the folder that each is copied to."""
        used = (spec for study in self.config.studies.values() for spec in study.tokenizers_used())
        return {digest_of(spec): spec for spec in used if spec not in self._made_tokenizers}

    @cached_property
    def files_read(self) -> list[str]:
        """The user's files, other than corpora."""
        named = [file for study in self.config.studies.values() for file in study.files_read()]
        return named + [file for spec in self.outside_tokenizers.values() for file in files_of(spec)]

    def tokenizer(self, spec: str) -> str:
        """For `input`: any tokenizer's file, which `load_tokenizer` opens."""
        if digest_of(spec) in self.outside_tokenizers:
            return self.path(f"downloads/tokenizers/{digest_of(spec)}/tokenizer")
        return self.path(self._made_tokenizers[spec].file)
