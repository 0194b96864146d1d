"""One file of findings with their provenance, and the report on them."""

from mergelab.pipeline.provenance import corpora_read, library_versions, other_inputs, resolved_config

template = str(study.root / "workflow/report/report.html.jinja")


rule findings:
    input:
        blocks=[study.path(f"{section}/findings.json") for section in study.config.studies],
        summaries=[study.corpus_summary(name) for name in corpora_read(study.config)],
        tokenizers=[study.tokenizer(spec) for spec in study.outside_tokenizers.values()],
    output:
        result=report(study.path("findings.json"), category="Findings"),
    log:
        study.log("findings"),
    localrule: True
    conda:
        study.environment
    params:
        job=study.job(
            "pipeline.findings:gather_findings",
            studies=list(study.config.studies),
            corpora=corpora_read(study.config),
            config=lambda wildcards: resolved_config(study.config),
            input_names=lambda wildcards: other_inputs(study),
            versions=lambda wildcards: library_versions(),
            files=study.files_read,
        ),
    script:
        "../../scripts/run_job.py"


rule write_report:
    input:
        findings=rules.findings.output.result,
    output:
        page=report(study.path("report.html"), category="Findings"),
    log:
        study.log("write_report"),
    benchmark:
        study.benchmark("write_report")
    localrule: True
    conda:
        study.environment
    params:
        job=study.job(
            "pipeline.page:write_report",
            template=template,
            files=[template],
            sections=lambda wildcards: study.section_code(),
        ),
    script:
        "../../scripts/run_job.py"
