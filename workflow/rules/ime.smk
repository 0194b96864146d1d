"""A Japanese language model, validated and used for reranking after each epoch."""

ime = study.config.ime
ime_text = {"corpus": study.corpus(ime.corpus), "split": study.split(ime.corpus, ime.split)}
epoch_checkpoint = study.path("ime/model/epoch-{epoch}.npz")


wildcard_constraints:
    epoch=r"[1-9]\d*",


rule freeze_benchmark:
    input:
        unpack(lambda wildcards: ime_text if ime.benchmarks[wildcards.name].readings else {}),
        stamp=study.results.stamp,
        files=lambda wildcards: study.listable(ime.benchmarks[wildcards.name].files),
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
        **study.resources(mem_mb=1500),
    params:
        settings=lambda wildcards: ime.benchmarks[wildcards.name].model_dump(),
        files=lambda wildcards: study.stamps(ime.benchmarks[wildcards.name].files),
        code=study.code("freeze_benchmark.py"),
    script:
        "../../scripts/freeze_benchmark.py"


rule train_ime_tokenizer:
    input:
        **ime_text,
    output:
        **study.sentencepiece_files("ime/tokenizer"),
    log:
        study.log("train_ime_tokenizer"),
    benchmark:
        study.benchmark("train_ime_tokenizer")
    conda:
        study.environment
    threads: ime.sentencepiece.num_threads
    resources:
        **study.resources(mem_mb=1000, mem_per_mb=60, minutes_per_gb=90),
    params:
        settings={**ime.sentencepiece.model_dump(), "languages": None},
        code=study.code("train_sentencepiece.py"),
    script:
        "../../scripts/train_sentencepiece.py"


rule encode_ime_text:
    input:
        **ime_text,
        tokenizer=rules.train_ime_tokenizer.output.model,
    output:
        tokens=study.path("ime/train.tokens"),
    log:
        study.log("encode_ime_text"),
    benchmark:
        study.benchmark("encode_ime_text")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=1000, mem_per_mb=0, minutes_per_gb=30),
    params:
        code=study.code("encode_ime_text.py"),
    script:
        "../../scripts/encode_ime_text.py"


rule draw_validation:
    input:
        **ime_text,
        tokenizer=rules.train_ime_tokenizer.output.model,
    output:
        sentences=study.path("ime/validation.json"),
    log:
        study.log("draw_validation"),
    benchmark:
        study.benchmark("draw_validation")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=1000, mem_per_mb=0),
    params:
        settings={"context": ime.model.context, "windows": ime.validation_windows, "seed": ime.seed},
        code=study.code("draw_validation.py"),
    script:
        "../../scripts/draw_validation.py"


rule train_ime_epoch:
    input:
        tokens=rules.encode_ime_text.output.tokens,
        previous=lambda wildcards: expand(epoch_checkpoint, epoch=range(1, int(wildcards.epoch))[-1:]),
    output:
        checkpoint=epoch_checkpoint,
    log:
        study.log("train_ime_epoch/{epoch}"),
    benchmark:
        study.benchmark("train_ime_epoch/{epoch}")
    conda:
        study.environment
    threads: ime.model.threads
    resources:
        **study.resources(ime.model.memory_mb(ime.sentencepiece.vocab_size), 1, 60, 3000),
        checkpoint_seconds=ime.model.checkpoint_seconds,  # not in params, where a change would train again
    params:
        settings={"model": ime.model.identity, "size": ime.sentencepiece.vocab_size, "epochs": ime.epochs},
        code=study.code("train_ime_epoch.py"),
    script:
        "../../scripts/train_ime_epoch.py"


rule evaluate_epoch:
    input:
        checkpoint=epoch_checkpoint,
        tokenizer=rules.train_ime_tokenizer.output.model,
        sentences=rules.draw_validation.output.sentences,
        cases=expand(rules.freeze_benchmark.output.cases, name=ime.benchmarks),
        manifests=expand(rules.freeze_benchmark.output.manifest, name=ime.benchmarks),
    output:
        summary=study.path("ime/epoch-{epoch}.json"),
        reranked=expand(
            study.path("ime/epoch-evaluation/epoch-{{epoch}}/{name}/{file}"),
            name=ime.benchmarks,
            file=["metrics.json", "scores.jsonl"],
        ),
    log:
        study.log("evaluate_epoch/{epoch}"),
    benchmark:
        study.benchmark("evaluate_epoch/{epoch}")
    priority: 20  # before the next epoch
    conda:
        study.environment
    threads: ime.model.threads
    resources:
        **study.resources(ime.model.memory_mb(ime.sentencepiece.vocab_size), 1, 20),
    params:
        settings={"benchmarks": list(ime.benchmarks)},
        code=study.code("evaluate_epoch.py"),
    script:
        "../../scripts/evaluate_epoch.py"


rule gather_ime:
    input:
        epochs=expand(rules.evaluate_epoch.output.summary, epoch=range(1, ime.epochs + 1)),
        reranked=expand(rules.evaluate_epoch.output.reranked, epoch=range(1, ime.epochs + 1)),
        manifests=rules.evaluate_epoch.input.manifests,
        tokenizer=rules.train_ime_tokenizer.output.summary,
        overlap=study.overlap(ime.corpus, ime.split),
    output:
        findings=study.path("ime/findings.json"),
    log:
        study.log("gather_ime"),
    localrule: True
    conda:
        study.environment
    params:
        settings={"benchmarks": list(ime.benchmarks)},
        code=study.code("gather_ime.py"),
    script:
        "../../scripts/gather_ime.py"
