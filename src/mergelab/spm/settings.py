from mergelab.config.base import CorpusStudy


class SentencePieceSettings(CorpusStudy):
    pass
