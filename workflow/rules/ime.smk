"""A Japanese language model, validated and used for reranking at each epoch. The generic rules train it."""

ime = study.config.ime
ime_text = {"corpus": study.corpus(ime.corpus), "split": study.split(ime.corpus, ime.split)}
ime_heldout = {**ime_text, "corpus": study.heldout(ime.corpus, ime.split)}
ime_mb = study.text_mb(ime.corpus)
(ime_model,) = ime.model_plans()


wildcard_constraints:
    epoch=r"[1-9]\d*",


rule freeze_benchmark:
    input:
        unpack(lambda wildcards: ime_text if ime.benchmarks[wildcards.name].readings else {}),
    output:
        cases=study.path("ime/benchmarks/{name}/cases.jsonl"),
        manifest=study.path("ime/benchmarks/{name}/manifest.json"),
    log:
        study.log("freeze_benchmark/{name}"),
    benchmark:
        study.benchmark("freeze_benchmark/{name}")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=1500, mem_per_mb=0, size_mb=ime_mb),
    params:
        job=study.job(
            "studies.ime.freezing:freeze_benchmark",
            settings=lambda wildcards: ime.benchmarks[wildcards.name],
            files=lambda wildcards: ime.benchmarks[wildcards.name].files,
        ),
    script:
        "../../scripts/run_job.py"


rule train_ime_tokenizer:
    input:
        **ime_text,
    output:
        **{name: study.path(f"ime/tokenizer/{file}") for name, file in ime.sentencepiece.files.items()},
        result=study.path("ime/tokenizer/training.json"),
    log:
        study.log("train_ime_tokenizer"),
    benchmark:
        study.benchmark("train_ime_tokenizer")
    conda:
        study.environment
    threads: ime.sentencepiece.num_threads
    resources:
        **study.resources(**ime.sentencepiece.needs(ime_mb)),
    params:
        job=study.job("studies.sentencepiece.training:train_model", settings=ime.sentencepiece),
    script:
        "../../scripts/run_job.py"


rule draw_validation:
    input:
        **ime_heldout,
        tokenizer=rules.train_ime_tokenizer.output.model,
    output:
        result=study.path("ime/validation.json"),
    log:
        study.log("draw_validation"),
    benchmark:
        study.benchmark("draw_validation")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=1000, mem_per_mb=0, size_mb=ime_mb),
    params:
        job=study.job(
            "studies.ime.measuring:draw_validation",
            context=ime.model.context,
            windows=ime.validation_windows,
            seed=ime.seed,
        ),
    script:
        "../../scripts/run_job.py"


rule evaluate_epoch:
    input:
        record=study.path(ime_model.record),
        tokenizer=rules.train_ime_tokenizer.output.model,
        sentences=rules.draw_validation.output.result,
        cases=expand(rules.freeze_benchmark.output.cases, name=ime.benchmarks),
        manifests=expand(rules.freeze_benchmark.output.manifest, name=ime.benchmarks),
    output:
        result=study.path("ime/epoch-{epoch}.json"),
        reranked=expand(
            study.path("ime/epoch-evaluation/epoch-{{epoch}}/{name}/{file}"),
            name=ime.benchmarks,
            file=["metrics.json", "scores.jsonl"],
        ),
    log:
        study.log("evaluate_epoch/{epoch}"),
    benchmark:
        study.benchmark("evaluate_epoch/{epoch}")
    conda:
        study.environment
    threads: ime_model.threads
    resources:
        **planned.resources(lambda wildcards: ime_model, "validation"),
    params:
        job=study.job("studies.ime.measuring:measure_epoch", tune_on=ime.tune_on, device=ime.model.device),
    script:
        "../../scripts/run_job.py"


rule score_ime_test:
    input:
        **ime_heldout,
        record=study.path(ime_model.record),
        tokenizer=rules.train_ime_tokenizer.output.model,
        epochs=expand(rules.evaluate_epoch.output.result, epoch=range(1, ime.epochs + 1)),
    output:
        result=study.path("ime/test.json"),
    log:
        study.log("score_ime_test"),
    benchmark:
        study.benchmark("score_ime_test")
    conda:
        study.environment
    threads: ime_model.threads
    resources:
        **planned.resources(lambda wildcards: ime_model, "train"),
    params:
        job=study.job("studies.ime.measuring:score_test", device=ime.model.device),
    script:
        "../../scripts/run_job.py"


rule gather_ime:
    input:
        epochs=rules.score_ime_test.input.epochs,
        reranked=expand(rules.evaluate_epoch.output.reranked, epoch=range(1, ime.epochs + 1)),
        test=rules.score_ime_test.output.result,
        manifests=rules.evaluate_epoch.input.manifests,
        tokenizer=rules.train_ime_tokenizer.output.result,
        overlap=study.overlap(ime.corpus, ime.split),
    output:
        result=study.path("ime/findings.json"),
    log:
        study.log("gather_ime"),
    localrule: True
    conda:
        study.environment
    params:
        job=study.job("studies.ime.gathering:gather_ime", tuned_on=ime.tune_on),
    script:
        "../../scripts/run_job.py"
