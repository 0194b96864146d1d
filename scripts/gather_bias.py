from mergelab.files import read_json, write_json
from mergelab.pipeline.jobs import job

with job(snakemake):
    given, settings = snakemake.input, snakemake.params.settings
    entries = dict(zip(settings["tokenizers"], map(read_json, given.entries), strict=True))
    overlap = read_json(given.overlap) if given.overlap else None
    write_json(snakemake.output.findings, {**settings, "heldout_overlap": overlap, **entries})
