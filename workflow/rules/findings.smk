"""One file of findings, with their provenance."""

from mergelab.findings import versions
from mergelab.provenance import corpora_read, other_inputs, resolved_config

credited_corpora = corpora_read(study.config)
credited_files = other_inputs(study)


rule findings:
    input:
        blocks=[study.path(f"{section}/findings.json") for section in study.config.studies],
        summaries=[study.corpus_summary(name) for name in credited_corpora],
        others=lambda wildcards: list(credited_files),
    output:
        findings=report(study.path("findings.json"), category="Findings"),
    log:
        study.log("findings"),
    localrule: True
    conda:
        study.environment
    params:
        settings=lambda wildcards: {
            "studies": study.config.studies,
            "corpora": credited_corpora,
            "inputs": list(credited_files.values()),
            "config": resolved_config(study.config),
        },
        versions=versions(),
        code=study.code("findings.py"),
    script:
        "../../scripts/findings.py"
