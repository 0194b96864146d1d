"""Vocabulary by script and tokens a word, for any tokenizers."""

from mergelab.studies.shared.origins import training_corpora, training_of
from mergelab.tokenizer.specs import named

efficiency = plan.config.efficiency
efficiency_trainings = {name: training_of(spec, plan.context) for name, spec in named(efficiency.tokenizers).items()}
efficiency_pieces = plan.pieces[efficiency.corpus]


use rule job as list_words with:
    input:
        shard=lambda wildcards: efficiency_pieces[wildcards.piece].shard,
        split=plan.split_if_any(efficiency.corpus, efficiency.split),
    output:
        result=plan.path("efficiency/words/{piece}.json"),
    resources:
        **plan.resources(mem_per_mb=3, size_mb=lambda wildcards: efficiency_pieces[wildcards.piece].size_mb),
    params:
        job=plan.job(
            "studies.efficiency.measuring:list_words",
            share=lambda wildcards: efficiency_pieces[wildcards.piece].share,
            part=efficiency.part,
            languages=efficiency.languages,
            enough=efficiency.sample_from if efficiency.sample else None,
        ),


use rule job as efficiency with:
    input:
        corpus=plan.corpus(efficiency.corpus),
        pieces=expand(rules.list_words.output.result, piece=list(efficiency_pieces)),
        overlap=plan.overlap(efficiency.corpus, efficiency.split) if efficiency.split else [],
        tokenizers=[plan.tokenizer(spec) for spec in efficiency.tokenizers],
        training_corpora=[plan.corpus(name) for name in training_corpora(efficiency_trainings)],
    output:
        result=plan.path("efficiency/findings.json"),
    resources:
        **plan.resources(mem_mb=1500, mem_per_mb=2, size_mb=plan.text_mb(efficiency.corpus)),
    params:
        job=plan.job(
            "studies.efficiency.measuring:measure_efficiency",
            settings=efficiency,
            trainings=efficiency_trainings,
            on_training_text=efficiency.on_training_text(plan.context),
        ),
