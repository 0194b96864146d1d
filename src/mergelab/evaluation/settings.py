from mergelab.config.base import CorpusStudy


class EfficiencySettings(CorpusStudy):
    pass
