"""Encoding text, and training and scoring a language model, for every study that plans one (see lm/plans.py)."""

from mergelab.pipeline.model_paths import ModelPaths, one_of

planned = ModelPaths(study)


include: "functions/language_models.smk"


wildcard_constraints:
    text_folder=one_of(planned.texts),
    model_folder=one_of(planned.models),


rule encode_piece:
    input:
        tokenizer=lambda wildcards: planned.tokenizer(text_plan(wildcards)),
        shard=lambda wildcards: text_piece(wildcards).shard,
        split=lambda wildcards: study.split_if_any(text_plan(wildcards).corpus, text_plan(wildcards).split),
    output:
        index=study.path("{text_folder}/pieces/{piece}/index.json"),
    log:
        study.log("encode_piece/{text_folder}/{piece}"),
    benchmark:
        study.benchmark("encode_piece/{text_folder}/{piece}")
    conda:
        study.environment
    threads: 2
    resources:
        **study.resources(mem_mb=1500, mem_per_mb=0, size_mb=lambda wildcards: text_piece(wildcards).size_mb),
    params:
        job=study.job(
            "lm.corpus_encoding:encode_piece",
            share=lambda wildcards: text_piece(wildcards).share,
            languages=lambda wildcards: text_plan(wildcards).languages,
            documents=lambda wildcards: text_plan(wildcards).documents,
        ),
    script:
        "../../scripts/run_job.py"


rule encode_text:
    input:
        unpack(text_to_encode),
        tokenizer=lambda wildcards: planned.tokenizer(text_plan(wildcards)),
        split=lambda wildcards: study.split(text_plan(wildcards).corpus, text_plan(wildcards).split),
    output:
        index=study.path("{text_folder}/{part}/index.json"),
    log:
        study.log("encode_text/{text_folder}/{part}"),
    benchmark:
        study.benchmark("encode_text/{text_folder}/{part}")
    wildcard_constraints:
        part="train|validation|test",
    conda:
        study.environment
    threads: 4
    resources:
        **study.resources(
            mem_mb=1500, mem_per_mb=0, minutes_per_gb=3, size_mb=lambda wildcards: study.text_mb(text_plan(wildcards).corpus)
        ),
    params:
        job=study.job(
            "lm.corpus_encoding:encode_corpus",
            languages=lambda wildcards: text_plan(wildcards).languages,
            documents=lambda wildcards: text_plan(wildcards).documents,
        ),
    script:
        "../../scripts/run_job.py"


rule train_model:
    input:
        unpack(lambda wildcards: planned.training_inputs(model_plan(wildcards))),
    output:
        record=study.path("{model_folder}/model.json"),
    log:
        study.log("train_model/{model_folder}"),
    benchmark:
        study.benchmark("train_model/{model_folder}")
    priority: 10
    conda:
        lambda wildcards: planned.environment(model_plan(wildcards))
    threads: lambda wildcards: model_plan(wildcards).threads
    resources:
        **planned.resources(model_plan, "train"),
        # Among the job's arguments, a change to this would train the model again.
        checkpoint_seconds=lambda wildcards: model_plan(wildcards).model.checkpoint_seconds,
    params:
        job=study.job(
            "lm.jobs:train",
            settings=lambda wildcards: model_plan(wildcards).model.identity,
            length=lambda wildcards: model_plan(wildcards).length,
        ),
    script:
        "../../scripts/run_job.py"


rule score_model:
    input:
        record=rules.train_model.output.record,
        tokens=lambda wildcards: planned.tokens(model_plan(wildcards), "test"),
    output:
        losses=study.path("{model_folder}/test-losses.parquet"),
    log:
        study.log("score_model/{model_folder}"),
    benchmark:
        study.benchmark("score_model/{model_folder}")
    conda:
        lambda wildcards: planned.environment(model_plan(wildcards))
    threads: lambda wildcards: model_plan(wildcards).threads
    resources:
        **planned.resources(model_plan, "test"),
    params:
        job=study.job("lm.jobs:score", device=lambda wildcards: model_plan(wildcards).model.device),
    script:
        "../../scripts/run_job.py"
