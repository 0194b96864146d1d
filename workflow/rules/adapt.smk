"""Published models, each given another tokenizer and trained in its new rows."""


include: "functions/adapt.smk"


use rule job as fetch_model with:
    output:
        result=plan.path("downloads/models/{adapted}.json"),
    localrule: True  # compute nodes often have no network
    conda:
        models_environment
    params:
        job=plan.job("studies.adapt.jobs:fetch_model", model=to_adapt.model, files=to_adapt.files),


use rule job as adapt_model with:
    input:
        unpack(text_to_adapt_to),
        fetched=rules.fetch_model.output.result,
        tokenizer=lambda wildcards: plan.tokenizer(to_adapt(wildcards).tokenizer),
    output:
        config=plan.path("adapt/{adapted}/config.json"),
        result=plan.path("adapt/{adapted}/adaptation.json"),
    conda:
        models_environment
    threads: 8
    resources:
        **plan.resources(mem_mb=3000, mem_per_mb=4, minutes=15, minutes_per_gb=minutes_per_model_gb, size_mb=model_mb),
        gpu=to_adapt.gpus,
        # Among the job's arguments, a change to this would train the model again.
        checkpoint_seconds=to_adapt.checkpoint_seconds,
    params:
        job=plan.job(
            "studies.adapt.jobs:adapt",
            model=to_adapt.model,
            files=to_adapt.files,
            names=names_in_findings,
            languages=to_adapt.languages,
            options=to_adapt.options,
            is_seen_by_tokenizer=tokenizer_has_seen_test,
        ),


use rule job as gather_models with:
    input:
        records=expand(rules.adapt_model.output.result, adapted=plan.config.adapt.root),
    output:
        result=plan.path("adapt/findings.json"),
    localrule: True
    params:
        job=plan.job("studies.adapt.jobs:gather_models", names=list(plan.config.adapt.root)),
