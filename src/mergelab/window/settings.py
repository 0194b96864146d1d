from mergelab.config.base import CorpusStudy


class WindowSettings(CorpusStudy):
    pass
