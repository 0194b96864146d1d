from mergelab.files import read_json, write_json
from mergelab.pipeline.jobs import job
from mergelab.studies.fairness.gathering import fairness_findings

with job(snakemake):
    given, settings = snakemake.input, snakemake.params.settings
    block = fairness_findings(
        entries=dict(zip(settings["names"], map(read_json, given.entries), strict=True)),
        folders={text: given[text] for text in settings["texts"]},
        sweep=read_json(given.sweep) if given.sweep else [],
        overlap=read_json(given.overlap) if given.overlap else None,
        summary=settings["summary"],
    )
    write_json(snakemake.output.findings, block)
