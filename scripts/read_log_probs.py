from pathlib import Path

from mergelab.pipeline.jobs import job
from mergelab.studies.bias.occurrences import Finder
from mergelab.studies.bias.supplied import read_supplied
from mergelab.tokenizer.importing import read_vocabulary

with job(snakemake):
    window, special_ids = snakemake.params.settings["window"], snakemake.params.settings["special_ids"]
    counterfactual = read_vocabulary(Path(snakemake.input.vocab).parent)
    finder = Finder(counterfactual, **window, size=window["cutoff"])
    (path,) = snakemake.params.files
    scores = read_supplied(path, finder, counterfactual.truncated(finder.size), special_ids)
    scores.save(snakemake.output.scores)
