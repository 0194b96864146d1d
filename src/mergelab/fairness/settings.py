from mergelab.config.base import CorpusStudy


class FairnessSettings(CorpusStudy):
    pass
