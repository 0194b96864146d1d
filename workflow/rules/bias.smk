"""The causal estimate of tokenisation bias, from models trained here or from the user's log probabilities."""

bias = study.config.bias


include: "functions/bias.smk"


wildcard_constraints:
    counterfactual=one_of(bias.counterfactuals),


rule cut_counterfactual:
    input:
        counterfactual=counterfactual_file,
    output:
        tokenizer=study.path("bias/{counterfactual}/{role,model|direct}/tokenizer.json"),
    log:
        study.log("cut_counterfactual/{counterfactual}/{role}"),
    benchmark:
        study.benchmark("cut_counterfactual/{counterfactual}/{role}")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=1000, mem_per_mb=40),
    params:
        job=study.job(
            "studies.bias.counterfactual:write_model_tokenizer",
            spec=lambda wildcards: bias.window_spec(wildcards.counterfactual, wildcards.role),
        ),
    script:
        "../../scripts/run_job.py"


rule score_heldout:
    input:
        counterfactual=counterfactual_file,
        record=lambda wildcards: study.path(bias_model(wildcards).record),
        test=lambda wildcards: planned.tokens(bias_model(wildcards), "test"),
    output:
        scores=study.path("bias/{counterfactual}/{role,model|direct}/seed-{seed}/scores.npz"),
    log:
        study.log("score_heldout/{counterfactual}/{role}/seed-{seed}"),
    benchmark:
        study.benchmark("score_heldout/{counterfactual}/{role}/seed-{seed}")
    conda:
        lambda wildcards: planned.environment(bias_model(wildcards))
    threads: lambda wildcards: bias_model(wildcards).threads
    resources:
        **planned.resources(bias_model, "test", passes=bias.evaluations + 1),
    params:
        job=study.job(
            "studies.bias.heldout:score_heldout",
            spec=lambda wildcards: bias.window_spec(wildcards.counterfactual, wildcards.role),
            device=bias.model.device,
        ),
    script:
        "../../scripts/run_job.py"


rule read_log_probs:
    input:
        counterfactual=counterfactual_file,
    output:
        scores=study.path("bias/{counterfactual}/supplied-scores.npz"),
    log:
        study.log("read_log_probs/{counterfactual}"),
    benchmark:
        study.benchmark("read_log_probs/{counterfactual}")
    conda:
        study.environment
    resources:
        **study.resources(
            mem_mb=1500,
            mem_per_mb=2,
            size_mb=lambda wildcards: sum(Path(file).stat().st_size for file in bias.supplied(wildcards.counterfactual))
            / 2**20,
        ),
    params:
        job=study.job(
            "studies.bias.supplied:read_supplied",
            files=lambda wildcards: bias.supplied(wildcards.counterfactual),
            spec=lambda wildcards: bias.window_spec(wildcards.counterfactual, "model"),
            special_ids=bias.special_ids,
        ),
    script:
        "../../scripts/run_job.py"


rule estimate_bias:
    input:
        scores=lambda wildcards: bias_scores(wildcards, "model"),
        direct_scores=lambda wildcards: bias_scores(wildcards, "direct"),
        record=lambda wildcards: [study.path(plan.record) for plan in bias.plans(wildcards.counterfactual, "model")[:1]],
    output:
        table=study.path("bias/{counterfactual}/tokens.parquet"),
        result=study.path("bias/{counterfactual}/estimates.json"),
    log:
        study.log("estimate_bias/{counterfactual}"),
    benchmark:
        study.benchmark("estimate_bias/{counterfactual}")
    conda:
        study.environment
    resources:
        **study.resources(mem_per_mb=10),
    params:
        job=study.job(
            "studies.bias.estimating:estimate_bias",
            **bias.model_dump(include={"cutoff", "half_width", "min_occurrences"}),
        ),
    script:
        "../../scripts/run_job.py"


rule gather_bias:
    input:
        entries=expand(rules.estimate_bias.output.result, counterfactual=bias.counterfactuals),
        tables=expand(rules.estimate_bias.output.table, counterfactual=bias.counterfactuals),
        overlap=[] if bias.log_probs else study.overlap(bias.corpus, bias.split),
    output:
        result=study.path("bias/findings.json"),
    log:
        study.log("gather_bias"),
    localrule: True
    conda:
        study.environment
    params:
        job=study.job(
            "studies.bias.estimating:gather_bias",
            settings={
                **bias.model_dump(include={"tokenizers", "cutoff", "half_width", "min_occurrences", "seeds"}),
                "model": None if bias.log_probs else bias.model.identity,
            },
        ),
    script:
        "../../scripts/run_job.py"
