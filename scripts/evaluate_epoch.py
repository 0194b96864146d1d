from pathlib import Path

from mergelab.files import write_json
from mergelab.pipeline.jobs import job
from mergelab.studies.ime.measuring import measure_epoch

with job(snakemake):
    given, summary = snakemake.input, Path(snakemake.output.summary)
    benchmarks = {Path(cases).parent.name: Path(cases).parent for cases in given.cases}
    files = given.checkpoint, given.tokenizer, given.sentences, benchmarks
    write_json(summary, measure_epoch(int(snakemake.wildcards.epoch), *files, summary.parent, snakemake.threads))
