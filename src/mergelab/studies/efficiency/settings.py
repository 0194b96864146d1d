"""The `efficiency` section of the config."""

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from mergelab.errors import InputError
from mergelab.settings import CorpusStudy, InputPath, Languages, Positive, Seed, Settings
from mergelab.studies.fairness.settings import SPECIALISTS
from mergelab.studies.leaks import SplitCorpus, holds_out, share_text
from mergelab.studies.sentencepiece.settings import by_lines
from mergelab.tokenizer.specs import OWN_MODEL, checked_spec

if TYPE_CHECKING:
    from mergelab.pipeline.config import Config


class WordSettings(Settings):
    """Which words the efficiency table is made from."""

    languages: Languages | None = None
    """By default hi bn ta te mr gu kn ml pa or as en; or, where the text has none of those, its own."""
    sample: Positive | None = None
    """How many of each language's words to draw, such as 100. By default all are used."""
    sample_from: Positive = 5000
    """A sample is drawn from this many of the first distinct words."""
    seed: Seed = 0
    """Seed of the sample and the examples."""


def _training_texts(config: "Config") -> dict[str, SplitCorpus]:
    """What each tokenizer that the study makes is trained on."""
    texts = {}
    if own := config.sentencepiece:
        texts[OWN_MODEL] = SplitCorpus(own.corpus, own.split)
    if fairness := config.fairness:
        for name in fairness.methods:
            on_pages = fairness.target and name in SPECIALISTS
            texts[name] = (
                SplitCorpus(fairness.target.corpus, None)  # type: ignore[union-attr]
                if on_pages
                else SplitCorpus(fairness.corpus, fairness.split)
            )
    return texts


class EfficiencySettings(WordSettings, CorpusStudy):
    """Vocabulary by script and tokens a word, for any tokenizers."""

    tokenizers: Annotated[list[InputPath], Field(min_length=1)] = [OWN_MODEL]
    """`sentencepiece`, a tokenizer of the fairness study, `cl100k_base`, `o200k_base`, `hf:ORG/NAME`, or a path."""
    part: Literal["train", "validation", "test", "all"] | None = None
    """The text to measure. By default the test split if a listed tokenizer is trained on this corpus or the section
    has a split of its own, and otherwise all."""

    def _trained_here(self, config: "Config") -> dict[str, SplitCorpus]:
        texts = _training_texts(config).items()
        return {n: text for n, text in texts if n in self.tokenizers and share_text(config, text.corpus, self.corpus)}

    def on_training_text(self, config: "Config") -> list[str]:
        """The tokenizers whose figures are not held out."""
        measured, is_heldout = SplitCorpus(self.corpus, self.split), self.part in ("validation", "test")
        return [
            name
            for name, trained in self._trained_here(config).items()
            if not (is_heldout and holds_out(config, trained, measured))
        ]

    def settle(self, config: "Config") -> None:
        try:
            self.tokenizers = list(dict.fromkeys(checked_spec(s, _training_texts(config)) for s in self.tokenizers))
        except InputError as error:
            hint = f" Or add a section '{OWN_MODEL}'." if f"'{OWN_MODEL}'" in str(error) else ""
            raise ValueError(f"efficiency.tokenizers: {error}{hint}") from None
        trained = self._trained_here(config)
        has_own_split = "split" in self.model_fields_set
        for corpus, split in trained.values():
            if not has_own_split and split and corpus in (self.corpus, by_lines(self.corpus)):
                self.corpus, self.split = corpus, split
                break
        chose_part = self.part is not None
        holds_text_out = has_own_split or any(text.split for text in trained.values())
        self.part = self.part or ("test" if self.split and holds_text_out else "all")
        if self.part == "all":
            self.split = None
        elif not self.split or (self.part == "validation" and not self.split.validation):
            raise ValueError(f"efficiency.part is '{self.part}', but the split has no such part")
        leaks = [name for name in self.on_training_text(config) if trained[name].split]
        if leaks and not chose_part:
            raise ValueError(
                f"efficiency would measure '{leaks[0]}' on its own training text. Give both sections the same corpus "
                "and split, or measure other text. To do it anyway, set 'part'"
            )
