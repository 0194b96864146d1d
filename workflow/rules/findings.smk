"""One file of findings with their provenance, and the report on them."""

from mergelab.pipeline.inputs import named_inputs
from mergelab.pipeline.findings import versions
from mergelab.pipeline.provenance import corpora_read, other_inputs, resolved_config

credited_corpora = corpora_read(study.config)
credited_files = other_inputs(study)


rule findings:
    input:
        blocks=[study.path(f"{section}/findings.json") for section in study.config.studies],
        summaries=[study.corpus_summary(name) for name in credited_corpora],
        others=study.listable(credited_files),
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
            "inputs": credited_files,
            "config": resolved_config(study.config),
        },
        files=study.stamps(named_inputs(study.config)),
        versions=versions(),
        code=study.code("findings.py"),
    script:
        "../../scripts/findings.py"


rule write_report:
    input:
        findings=rules.findings.output.findings,
        template=study.root / "workflow/report/report.html.jinja",
    output:
        page=report(study.path("report.html"), category="Findings"),
        figures=report(directory(study.path("report/figures")), patterns=["{name}.svg"], category="Figures"),
        tables=report(directory(study.path("report/tables")), patterns=["{name}.csv"], category="Tables"),
    log:
        study.log("write_report"),
    benchmark:
        study.benchmark("write_report")
    localrule: True
    conda:
        study.environment
    params:
        code=study.code("report.py"),
    script:
        "../../scripts/report.py"
