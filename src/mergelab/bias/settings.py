from mergelab.config.base import CorpusStudy


class BiasSettings(CorpusStudy):
    pass
