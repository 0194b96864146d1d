from snakemake.utils import min_version

from mergelab.pipeline.engine import Engine
from mergelab.pipeline.hooks import Hooks
from mergelab.pipeline.plan import Plan

min_version("9.27")

# There is no `configfile:` line, because Snakemake would merge that file into a user's own study.
# Plan reads --configfile if it is given, and config.yaml in the working directory otherwise.
engine = Engine(workflow)
plan = Plan(config, engine.config_sources(config), engine.snakefile_folder)


rule all:
    default_target: True
    input:
        plan.path("findings.json"),
        plan.path("report.html"),


# What every other rule inherits. Each logs to logs/RULE/WILDCARDS.log, and is timed in benchmarks/ likewise.
rule job:
    conda:
        plan.environment
    script:
        plan.script


include: "workflow/rules/common.smk"
include: "workflow/rules/downloads.smk"
include: "workflow/rules/corpus.smk"
include: "workflow/rules/counting.smk"
include: "workflow/rules/joining.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/language_models.smk"


for section in plan.config.studies:

    include: f"workflow/rules/{section}.smk"


include: "workflow/rules/findings.smk"


hooks = Hooks(plan, engine)


onstart:
    hooks.start()


onerror:
    hooks.fail()
