"""The study's tokenizers and texts, and what a reader is told of each."""

from typing import Literal

Method = Literal[
    "balanced", "generalist_same_design", "generalist_solved", "parity_aware", "before_equalising", "submission"
]
BALANCED, PLAIN = "balanced", "plain_bpe"  # these two are recipes
GENERALISTS: list[Method] = ["balanced", "generalist_same_design", "generalist_solved", "parity_aware"]
SPECIALISTS: list[Method] = ["before_equalising", "submission"]
TEST_BLOCK = "heldout_test"
# Keys of the findings, which the target corpus and the baselines must not be named after.
ENTRY_KEYS = (
    "vocab", "trained_languages", "weights", "finishing_merges", "cost", "kind", "credit", "chosen_on", "optimistic",
    "ranked", "example", "gap", "curve", "validation", "token_costs", "folder", "train", TEST_BLOCK,
)  # fmt: skip
STUDY_KEYS = (
    "corpus", "languages", "untrained_languages", "design", "target", "blocks", "tokenizers", "recommended", "ranking",
    "heldout_topics_train", "heldout_topics_validation", "heldout_topics_test", "heldout_overlap", "sweep", "balance",
    "example", "tokenizer_files",
)  # fmt: skip

DESCRIPTIONS = {
    BALANCED: "Shares its vocabulary so that the highest of the languages' costs is as low as it can be.",
    PLAIN: "The recipe of balanced without its weights, so that each text counts once.",
    "generalist_same_design": "BPE with the weights, of those in the sweep, that give the least spread of fertility.",
    "generalist_solved": "BPE with weights and last merges that are solved to even out fertility.",
    "parity_aware": "BPE in which each merge goes to the language that is then worst off (Foroutan et al. 2025).",
    "before_equalising": "Ordinary BPE, trained on the target pages alone.",
    "submission": "BPE that is trained on the target pages, and solved to even out fertility on those same pages.",
}


def text_of(block: str) -> str:
    """A block's text, in words."""
    texts = {TEST_BLOCK: "test topics", "validation": "validation topics", "train": "training text"}
    return texts.get(block, "target pages")
