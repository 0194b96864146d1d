from mergelab.config.base import CorpusStudy


class ImeSettings(CorpusStudy):
    pass
