"""Vocabulary by script and tokens a word, for any tokenizers."""

from mergelab.studies.efficiency.origins import training_corpora, training_of
from mergelab.tokenizer.specs import named

efficiency = study.config.efficiency
efficiency_trainings = {name: training_of(spec, study.context) for name, spec in named(efficiency.tokenizers).items()}
efficiency_pieces = study.pieces[efficiency.corpus]


rule list_words:
    input:
        shard=lambda wildcards: efficiency_pieces[wildcards.piece].shard,
        split=study.split_if_any(efficiency.corpus, efficiency.split),
    output:
        result=study.path("efficiency/words/{piece}.json"),
    log:
        study.log("list_words/{piece}"),
    benchmark:
        study.benchmark("list_words/{piece}")
    conda:
        study.environment
    resources:
        **study.resources(mem_per_mb=3, size_mb=lambda wildcards: efficiency_pieces[wildcards.piece].size_mb),
    params:
        job=study.job(
            "studies.efficiency.measuring:list_words",
            share=lambda wildcards: efficiency_pieces[wildcards.piece].share,
            part=efficiency.part,
            languages=efficiency.languages,
            enough=efficiency.sample_from if efficiency.sample else None,
        ),
    script:
        "../../scripts/run_job.py"


rule efficiency:
    input:
        corpus=study.corpus(efficiency.corpus),
        pieces=expand(rules.list_words.output.result, piece=list(efficiency_pieces)),
        overlap=study.overlap(efficiency.corpus, efficiency.split) if efficiency.split else [],
        tokenizers=[study.tokenizer(spec) for spec in efficiency.tokenizers],
        training_corpora=[study.corpus(name) for name in training_corpora(efficiency_trainings)],
    output:
        result=study.path("efficiency/findings.json"),
    log:
        study.log("efficiency"),
    benchmark:
        study.benchmark("efficiency")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=1500, mem_per_mb=2, size_mb=study.text_mb(efficiency.corpus)),
    params:
        job=study.job(
            "studies.efficiency.measuring:measure_efficiency",
            settings=efficiency,
            trainings=efficiency_trainings,
            on_training_text=efficiency.on_training_text(study.context),
        ),
    script:
        "../../scripts/run_job.py"
