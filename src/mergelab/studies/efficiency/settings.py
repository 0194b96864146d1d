"""The `efficiency` section of the config."""

from typing import Annotated, Literal

from pydantic import Field

from mergelab.settings import InputPath, Languages, Positive, Seed, Settings
from mergelab.studies.study import Context, CorpusStudy, SplitCorpus, training_split


class WordSettings(Settings):
    """Which words the efficiency table is made from."""

    languages: Languages | None = None
    """By default, all that the text has."""
    sample: Positive | None = None
    """How many of each language's words to draw, such as 100. By default all are used."""
    sample_from: Positive = 5000
    """A sample is drawn from this many of the first distinct words."""
    seed: Seed = 0
    """Seed of the sample and the examples."""


class EfficiencySettings(WordSettings, CorpusStudy):
    """Vocabulary by script and tokens a word, for any tokenizers."""

    tokenizers: Annotated[list[InputPath], Field(min_length=1)] = ["sentencepiece"]
    """Any tokenizers: recipes, those of other sections (`sentencepiece`, `m050`), public ones and paths."""
    part: Literal["train", "validation", "test", "all"] | None = None
    """The text to measure. By default the test split if a listed tokenizer is trained on this corpus or the section
    has a split of its own, and otherwise all."""

    def on_training_text(self, context: Context) -> list[str]:
        """The tokenizers whose figures are not held out."""
        measured = SplitCorpus(self.corpus, self.split)
        return [spec for spec in self.tokenizers if context.has_seen(spec, measured, str(self.part))]

    def tokenizers_used(self) -> list[str]:
        return self.tokenizers

    def settle(self, context: Context) -> None:
        self.tokenizers = list(dict.fromkeys(context.each_tokenizer(self.tokenizers, "efficiency.tokenizers")))
        trained = {spec: context.trained_texts(spec, self.corpus) for spec in self.tokenizers}
        split_texts = [text for texts in trained.values() for text in texts if text.split]
        has_own_split = "split" in self.model_fields_set
        self.corpus, self.split = training_split(self, self.tokenizers, context)
        chose_part = self.part is not None
        self.part = self.part or ("test" if self.split and (has_own_split or split_texts) else "all")
        if self.part == "all":
            self.split = None
        elif not self.split or (self.part == "validation" and not self.split.validation):
            raise ValueError(f"efficiency.part is '{self.part}', but the split has no such part")
        leaks = [spec for spec in self.on_training_text(context) if any(text.split for text in trained[spec])]
        if leaks and not chose_part:
            raise ValueError(
                f"efficiency would measure '{leaks[0]}' on its own training text. Give both sections the same corpus "
                "and split, or measure other text. To do it anyway, set 'part'"
            )
