"""A Japanese language model, validated and used for reranking at each epoch. The generic rules train it."""

ime = plan.config.ime
ime_text = {"corpus": plan.corpus(ime.corpus), "split": plan.split(ime.corpus, ime.split)}
ime_heldout = {**ime_text, "corpus": plan.heldout(ime.corpus, ime.split)}
ime_mb = plan.text_mb(ime.corpus)
(ime_model,) = ime.model_plans()
ime_tokenizer = models.tokenizer(ime_model.text)
benchmark_of = per_job(lambda wildcards: ime.benchmarks[wildcards.name])


wildcard_constraints:
    epoch=r"[1-9]\d*",


use rule job as freeze_benchmark with:
    input:
        unpack(lambda wildcards: ime_text if benchmark_of(wildcards).readings else {}),
    output:
        cases=plan.path("ime/benchmarks/{name}/cases.jsonl"),
        manifest=plan.path("ime/benchmarks/{name}/manifest.json"),
    resources:
        **plan.resources(mem_mb=1500, mem_per_mb=0, size_mb=ime_mb),
    params:
        job=plan.job("studies.ime.freezing:freeze_benchmark", settings=benchmark_of, files=benchmark_of.files),


use rule job as draw_validation with:
    input:
        **ime_heldout,
        tokenizer=ime_tokenizer,
    output:
        result=plan.path("ime/validation.json"),
    resources:
        **plan.resources(mem_mb=1000, mem_per_mb=0, size_mb=ime_mb),
    params:
        job=plan.job(
            "studies.ime.measuring:draw_validation",
            context=ime.model.context,
            windows=ime.validation_windows,
            seed=ime.seed,
        ),


use rule job as evaluate_epoch with:
    input:
        record=plan.path(ime_model.record),
        tokenizer=ime_tokenizer,
        sentences=rules.draw_validation.output.result,
        cases=expand(rules.freeze_benchmark.output.cases, name=ime.benchmarks),
        manifests=expand(rules.freeze_benchmark.output.manifest, name=ime.benchmarks),
    output:
        result=plan.path("ime/epoch-{epoch}.json"),
        reranked=expand(
            plan.path("ime/epoch-evaluation/epoch-{{epoch}}/{name}/{file}"),
            name=ime.benchmarks,
            file=["metrics.json", "scores.jsonl"],
        ),
    threads: ime_model.threads
    resources:
        **models.resources(lambda wildcards: ime_model, "validation"),
    params:
        job=plan.job("studies.ime.measuring:measure_epoch", tune_on=ime.tune_on, device=ime.model.device),


use rule job as gather_ime with:
    input:
        **ime_heldout,
        record=plan.path(ime_model.record),
        tokenizer=ime_tokenizer,
        training=plan.path("ime/tokenizer/training.json"),
        epochs=expand(rules.evaluate_epoch.output.result, epoch=range(1, ime.epochs + 1)),
        manifests=rules.evaluate_epoch.input.manifests,
        overlap=plan.overlap(ime.corpus, ime.split),
    output:
        result=plan.path("ime/findings.json"),
    threads: ime_model.threads
    resources:
        **models.resources(lambda wildcards: ime_model, "train"),
    params:
        job=plan.job("studies.ime.measuring:gather_ime", tuned_on=ime.tune_on, device=ime.model.device),
