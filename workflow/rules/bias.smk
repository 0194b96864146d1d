"""The causal estimate of tokenisation bias, from models trained here or from the user's log probabilities."""

bias = plan.config.bias


include: "functions/bias.smk"


wildcard_constraints:
    counterfactual=one_of(bias.counterfactuals),


use rule job as cut_counterfactual with:
    input:
        counterfactual=counterfactual_file,
    output:
        tokenizer=plan.path("bias/{counterfactual}/{role,model|direct}/tokenizer.json"),
    resources:
        **plan.resources(mem_mb=1000, mem_per_mb=40),
    params:
        job=plan.job("studies.bias.occurrences:write_model_tokenizer", spec=window_spec),


use rule job as score_heldout with:
    input:
        counterfactual=counterfactual_file,
        record=lambda wildcards: plan.path(bias_model(wildcards).record),
        test=lambda wildcards: models.tokens(bias_model(wildcards), "test"),
    output:
        scores=plan.path("bias/{counterfactual}/{role,model|direct}/seed-{seed}/scores.npz"),
    conda:
        models.environment(bias_model)
    threads: bias_model.threads
    resources:
        **models.resources(bias_model, "test", passes=bias.evaluations + 1),
    params:
        job=plan.job(
            "studies.bias.heldout:score_heldout",
            spec=window_spec,
            device=bias.model.device,
        ),


use rule job as read_log_probs with:
    input:
        counterfactual=counterfactual_file,
    output:
        scores=plan.path("bias/{counterfactual}/supplied-scores.npz"),
    resources:
        **plan.resources(mem_mb=1500, mem_per_mb=2, size_mb=supplied_mb),
    params:
        job=plan.job(
            "studies.bias.supplied:read_supplied",
            files=supplied_files,
            spec=window_spec,
            special_ids=bias.special_ids,
        ),


use rule job as estimate_bias with:
    input:
        scores=bias_scores("model"),
        direct_scores=bias_scores("direct"),
        record=first_bias_model,
    output:
        table=plan.path("bias/{counterfactual}/tokens.parquet"),
        result=plan.path("bias/{counterfactual}/estimates.json"),
    resources:
        **plan.resources(mem_per_mb=10),
    params:
        job=plan.job(
            "studies.bias.estimating:estimate_bias",
            **bias.model_dump(include={"cutoff", "half_width", "min_occurrences"}),
        ),


use rule job as gather_bias with:
    input:
        entries=expand(rules.estimate_bias.output.result, counterfactual=bias.counterfactuals),
        tables=expand(rules.estimate_bias.output.table, counterfactual=bias.counterfactuals),
        overlap=[] if bias.log_probs else plan.overlap(bias.corpus, bias.split),
    output:
        result=plan.path("bias/findings.json"),
    localrule: True
    params:
        job=plan.job(
            "studies.bias.estimating:gather_bias",
            settings={
                **bias.model_dump(include={"tokenizers", "corpus", "cutoff", "half_width", "min_occurrences", "seeds"}),
                "model": None if bias.log_probs else bias.model.identity,
            },
        ),
