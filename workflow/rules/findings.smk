"""One file of findings with their provenance, and the report on them."""

from mergelab.pipeline.provenance import corpora_read, library_versions, other_inputs, resolved_config

template = str(plan.root / "workflow/report/report.html.jinja")


use rule job as findings with:
    input:
        blocks=[plan.path(f"{section}/findings.json") for section in plan.config.studies],
        summaries=[plan.corpus_summary(name) for name in corpora_read(plan.config)],
        tokenizers=[plan.tokenizer(spec) for spec in plan.outside_tokenizers.values()],
    output:
        result=report(plan.path("findings.json"), category="Findings"),
    localrule: True
    params:
        job=plan.job(
            "pipeline.findings:gather_findings",
            studies=list(plan.config.studies),
            corpora=corpora_read(plan.config),
            config=lambda wildcards: resolved_config(plan.config),
            input_names=lambda wildcards: other_inputs(plan),
            versions=lambda wildcards: library_versions(),
            files=plan.files_read,
        ),


use rule job as write_report with:
    input:
        findings=rules.findings.output.result,
    output:
        page=report(plan.path("report.html"), category="Findings"),
    localrule: True
    params:
        job=plan.job(
            "pipeline.page:write_report",
            template=template,
            files=[template],
            looks_up=[f"mergelab.studies.{name}.section:section" for name in plan.config.studies],
        ),
