from mergelab.files import write_json
from mergelab.pipeline.jobs import job
from mergelab.studies.ime.gathering import ime_findings

with job(snakemake):
    given = snakemake.input
    manifests = dict(zip(snakemake.params.settings["benchmarks"], given.manifests, strict=True))
    write_json(snakemake.output.findings, ime_findings(given.epochs, manifests, given.tokenizer, given.overlap))
