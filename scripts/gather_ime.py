from mergelab.files import write_json
from mergelab.ime.gathering import ime_findings
from mergelab.jobs import job

with job(snakemake):
    given = snakemake.input
    manifests = dict(zip(snakemake.params.settings["benchmarks"], given.manifests, strict=True))
    write_json(snakemake.output.findings, ime_findings(given.epochs, manifests, given.tokenizer, given.overlap))
