"""The last step: one file of findings."""


rule findings:
    input:
        blocks=[study.path(f"{section}/findings.json") for section in study.config.studies],
    output:
        findings=study.path("findings.json"),
    log:
        study.log("findings"),
    localrule: True
    conda:
        study.environment
    params:
        settings={"studies": study.config.studies},
        code=study.code("findings.py"),
    script:
        "../../scripts/findings.py"
