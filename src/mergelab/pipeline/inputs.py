"""The inputs that a config names outside its corpora."""

from mergelab.pipeline.config import Config
from mergelab.tokenizer.specs import is_file


def tokenizer_specs(config: Config) -> list[str]:
    return [
        *(config.fairness.baselines if config.fairness else []),
        *(config.efficiency.tokenizers if config.efficiency else []),
    ]


def named_inputs(config: Config) -> list[str]:
    """The user's files."""
    files: list[str] = []
    if window := config.window:
        files += filter(None, [window.dictionary, window.gold])
        files += window.segmenter_files if window.is_segmented else []
        files += [
            f for name in window.grid for role in ("counterfactual", "model") for f in window.imported(name, role)
        ]
    if bias := config.bias:
        files += [file for name in bias.tokenizers for file in bias.supplied(name)]
    if config.ime:
        files += [file for benchmark in config.ime.benchmarks.values() for file in benchmark.files]
    return files + list(filter(is_file, tokenizer_specs(config)))
