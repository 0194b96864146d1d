"""Encoding text, and training and scoring a language model, for every study that plans one (see lm/plans.py)."""


use rule job as encode_piece with:
    input:
        unpack(piece_to_encode),
    output:
        index=plan.path("{text_folder}/pieces/{piece}/index.json"),
    threads: 2
    resources:
        **plan.resources(mem_mb=1500, mem_per_mb=0, size_mb=text_piece.size_mb),
    params:
        job=plan.job(
            "studies.shared.encoding_jobs:encode_piece",
            share=text_piece.share,
            languages=text_plan.languages,
            documents=text_plan.documents,
        ),


use rule job as encode_text with:
    input:
        unpack(text_to_encode),
    output:
        index=plan.path("{text_folder}/{part}/index.json"),
    threads: 4
    resources:
        **plan.resources(mem_mb=1500, mem_per_mb=0, minutes_per_gb=3, size_mb=text_mb),
    params:
        job=plan.job("studies.shared.encoding_jobs:encode_corpus", languages=text_plan.languages, documents=text_plan.documents),


use rule job as train_model with:
    input:
        unpack(lambda wildcards: models.training_inputs(model_plan(wildcards))),
    output:
        record=plan.path("{model_folder}/model.json"),
    priority: 10
    conda:
        models.environment(model_plan)
    threads: model_plan.threads
    resources:
        **models.resources(model_plan, "train"),
        # Among the job's arguments, a change to this would train the model again.
        checkpoint_seconds=model_settings.checkpoint_seconds,
    params:
        job=plan.job("studies.shared.model_jobs:train", settings=model_settings.identity, length=model_plan.length),


use rule job as score_model with:
    input:
        record=rules.train_model.output.record,
        tokens=lambda wildcards: models.tokens(model_plan(wildcards), wildcards.part),
    output:
        losses=plan.path("{model_folder}/{part}-losses.parquet"),
    conda:
        models.environment(model_plan)
    threads: model_plan.threads
    resources:
        **models.resources(model_plan, "test"),
    params:
        job=plan.job("studies.shared.model_jobs:score", device=model_settings.device),
