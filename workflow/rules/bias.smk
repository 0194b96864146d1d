"""The causal estimate of tokenisation bias, from a model trained here or from the user's log probabilities."""

bias = study.config.bias
bias_folder = study.path("bias/{grid_name}/{role}")
bias_window = {"cutoff": bias.cutoff, "half_width": bias.half_width, "imported": bool(study.config.window.tokenizers)}
counterfactual_files = study.grid_files("counterfactual")


wildcard_constraints:
    role="model|direct",


if bias.log_probs:

    rule read_log_probs:
        input:
            **counterfactual_files,
            log_probs=lambda wildcards: study.listable(bias.supplied(wildcards.grid_name)),
        output:
            scores=study.path("bias/{grid_name}/model/scores.npz"),
        log:
            study.log("read_log_probs/{grid_name}"),
        benchmark:
            study.benchmark("read_log_probs/{grid_name}")
        conda:
            study.environment
        resources:
            **study.resources(mem_mb=1500, mem_per_mb=2),
        params:
            settings={"window": bias_window, "special_ids": bias.special_ids},
            files=lambda wildcards: study.stamps(bias.supplied(wildcards.grid_name)),
            code=study.code("read_log_probs.py"),
        script:
            "../../scripts/read_log_probs.py"

else:

    rule encode_bias_text:
        input:
            **counterfactual_files,
            corpus=study.corpus(bias.corpus),
            split=study.split(bias.corpus, bias.split),
        output:
            tokenizer=f"{bias_folder}/tokenizer.json",
            train=f"{bias_folder}/train.tokens",
            test=f"{bias_folder}/test.tokens",
        log:
            study.log("encode_bias_text/{grid_name}/{role}"),
        benchmark:
            study.benchmark("encode_bias_text/{grid_name}/{role}")
        conda:
            study.environment
        resources:
            **study.resources(mem_mb=2000, mem_per_mb=0),
        params:
            settings=lambda wildcards: {"size": bias.vocabulary_size(wildcards.role)},
            code=study.code("encode_bias_text.py"),
        script:
            "../../scripts/encode_bias_text.py"

    rule train_bias_model:
        input:
            tokens=rules.encode_bias_text.output.train,
        output:
            snapshots=[f"{bias_folder}/snapshot-{number}.npz" for number in range(bias.evaluations + 1)],
        log:
            study.log("train_bias_model/{grid_name}/{role}"),
        benchmark:
            study.benchmark("train_bias_model/{grid_name}/{role}")
        priority: 10
        conda:
            study.environment
        threads: bias.model.threads
        resources:
            **study.resources(bias.model.memory_mb(bias.vocabulary_size("direct")), 1, 60, 3000),
            checkpoint_seconds=bias.model.checkpoint_seconds,  # not in params, where a change would train again
        params:
            settings=lambda wildcards: {
                "model": bias.model.identity,
                "size": bias.vocabulary_size(wildcards.role),
                **bias.model_dump(include={"steps", "evaluations"}),
            },
            code=study.code("train_bias_model.py"),
        script:
            "../../scripts/train_bias_model.py"

    rule score_heldout:
        input:
            **counterfactual_files,
            tokens=rules.encode_bias_text.output.test,
            snapshots=lambda wildcards: expand(rules.train_bias_model.output.snapshots, **wildcards)[
                -1 if wildcards.role == "direct" else 0 :
            ],
        output:
            scores=f"{bias_folder}/scores.npz",
        log:
            study.log("score_heldout/{grid_name}/{role}"),
        benchmark:
            study.benchmark("score_heldout/{grid_name}/{role}")
        conda:
            study.environment
        threads: 8
        resources:
            **study.resources(bias.model.memory_mb(bias.vocabulary_size("direct")), 2, 30, 1000),
        params:
            settings=lambda wildcards: {**bias_window, "size": bias.vocabulary_size(wildcards.role)},
            code=study.code("score_heldout.py"),
        script:
            "../../scripts/score_heldout.py"


rule estimate_bias:
    input:
        scores=study.path("bias/{grid_name}/model/scores.npz"),
        direct=study.path("bias/{grid_name}/direct/scores.npz") if bias.direct_check else [],
    output:
        table=study.path("bias/{grid_name}/tokens.parquet"),
        entry=study.path("bias/{grid_name}/estimates.json"),
    log:
        study.log("estimate_bias/{grid_name}"),
    benchmark:
        study.benchmark("estimate_bias/{grid_name}")
    conda:
        study.environment
    resources:
        **study.resources(mem_per_mb=10),
    params:
        settings=bias.model_dump(include={"cutoff", "half_width", "min_occurrences"}),
        code=study.code("estimate_bias.py"),
    script:
        "../../scripts/estimate_bias.py"


rule gather_bias:
    input:
        entries=expand(rules.estimate_bias.output.entry, grid_name=bias.tokenizers),
        tables=expand(rules.estimate_bias.output.table, grid_name=bias.tokenizers),
        overlap=[] if bias.log_probs else study.overlap(bias.corpus, bias.split),
    output:
        findings=study.path("bias/findings.json"),
    log:
        study.log("gather_bias"),
    localrule: True
    conda:
        study.environment
    params:
        settings={
            **bias.model_dump(include={"tokenizers", "cutoff", "half_width", "min_occurrences"}),
            "model": None if bias.log_probs else bias.model.identity,
        },
        code=study.code("gather_bias.py"),
    script:
        "../../scripts/gather_bias.py"
