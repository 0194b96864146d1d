"""The `sentencepiece` section of the config."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from mergelab.corpus.readers.finding import find_files
from mergelab.corpus.readers.formats import format_of
from mergelab.corpus.settings import Source
from mergelab.settings import Languages, SplitSettings
from mergelab.studies.study import Context, CorpusStudy, MadeTokenizer, SentencePiecePlan, by_lines
from mergelab.trainers.sentencepiece.settings import TrainingSettings

FEWEST_TOPICS = 5  # that the default split can divide


def _are_few_plain_files(sources: list[Source]) -> bool:
    """Whether each topic is a whole text file, and some language has too few of them to hold any out."""
    files: Counter[str | None] = Counter()
    for source in sources:
        if source.download or source.topic or source.topics or source.documents == "lines":
            return False
        for match in find_files(source.path, source.languages):
            if match.topic or (source.format or format_of(Path(match.path))) != "text":
                return False
            files[source.lang or match.lang] += 1
    return min(files.values()) < FEWEST_TOPICS


class SentencePieceSettings(TrainingSettings, CorpusStudy):
    """A SentencePiece model, trained on the training split and checked on the test split."""

    languages: Languages | None = None
    """The languages to train on. By default, all in the corpus."""

    _line_by_line: str | None = None  # the corpus that the user named, where its twin is read

    def sentencepiece_models(self) -> list[SentencePiecePlan]:
        settings = TrainingSettings(**self.model_dump(include=set(TrainingSettings.model_fields)))
        return [SentencePiecePlan("sentencepiece", self.corpus, self.split, self.languages, settings)]

    def corpora_derived(self, corpora: Mapping[str, list[Source]]) -> dict[str, list[Source]]:
        if not self._line_by_line:
            return {}
        return {
            self.corpus: [source.model_copy(update={"documents": "lines"}) for source in corpora[self._line_by_line]]
        }

    def tokenizers_made(self) -> dict[str, MadeTokenizer]:
        file = "sentencepiece/tokenizer.model"
        return {"sentencepiece": MadeTokenizer(file, self.texts_read(), self.languages, vocab_size=self.vocab_size)}

    def settle(self, context: Context) -> None:
        """Hold out lines where there are no topics to hold out, unless a split of the section's own says otherwise."""
        sources = context.corpora[self.corpus]
        shares_split = getattr(context.sections.get("fairness"), "corpus", None) == self.corpus
        if not self.split or "split" in self.model_fields_set or shares_split or not _are_few_plain_files(sources):
            return
        self._line_by_line, self.corpus = self.corpus, by_lines(self.corpus)
        if self.corpus in context.corpora:
            raise ValueError(f"the sentencepiece study needs the name '{self.corpus}'. Rename that corpus")
        if not context.has_top_level_split:
            self.split = SplitSettings(train=0.95, validation=0)
