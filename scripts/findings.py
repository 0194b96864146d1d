from mergelab.files import write_json
from mergelab.pipeline.findings import gather_findings
from mergelab.pipeline.jobs import job

with job(snakemake):
    given, settings = snakemake.input, snakemake.params.settings
    findings = gather_findings(
        dict(zip(settings["studies"], given.blocks, strict=True)),
        dict(zip(settings["corpora"], given.summaries, strict=True)),
        settings["inputs"],
        settings["config"],
    )
    write_json(snakemake.output.findings, findings)
