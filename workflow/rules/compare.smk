"""Any tokenizers side by side, and the choice of one. Their transformers come from the rules in language_models.smk."""

from mergelab.studies.shared.origins import training_corpora, training_of

compare = plan.config.compare
compare_mb = plan.text_mb(compare.corpus)
compare_pieces = plan.pieces[compare.corpus]
compare_trainings = {name: training_of(spec, plan.context) for name, spec in compare.named.items()}
compare_texts = {part: plan.joined_text(text) for part, text in compare.texts.items()}
compare_costs = plan.path(compare.cost_plan().file) if compare.cost_plan() else []
contestants = compare.contestants(plan.context)


wildcard_constraints:
    compared="[^/]+",


include: "functions/compare.smk"


use rule job as count_bigrams with:
    input:
        tokenizer=compared_tokenizer,
        shard=compare_piece.shard,
        split=plan.split(compare.corpus, compare.split),
    output:
        pairs=plan.path("compare/tokenizers/{compared}/pairs/{piece}.parquet"),
    resources:
        **plan.resources(mem_mb=1200, mem_per_mb=0, size_mb=compare_piece.size_mb),
    params:
        job=plan.job(
            "studies.compare.measuring:count_bigrams",
            share=compare_piece.share,
            languages=compare.languages,
        ),


use rule job as measure_compared with:
    input:
        tokenizer=compared_tokenizer,
        pieces=expand(rules.count_bigrams.output.pairs, piece=list(compare_pieces), allow_missing=True),
        texts=lambda wildcards: [compare_texts[part] for part in compared_parts(wildcards)],
        denominators=compare_costs,
    output:
        result=plan.path("compare/tokenizers/{compared}/sample.json"),
        figures=plan.path("compare/tokenizers/{compared}/test.json"),
    threads: threads_for(compare_mb)
    resources:
        **plan.resources(mem_mb=bigram_mb, mem_per_mb=0, size_mb=compare_mb),
    params:
        job=plan.job(
            "studies.compare.measuring:measure_tokenizer",
            parts=compared_parts,
            reference=compare.reference,
            seed=compare.seed,
        ),


training_hashes, trained_on = training_text_of(contestants)


use rule job as find_own_overlaps with:
    input:
        measured=plan.line_hashes(compare.corpus, compare.split),
        hashes=training_hashes,
    output:
        result=plan.path("compare/overlaps.json"),
    resources:
        **plan.resources(mem_mb=1000, mem_per_mb=0, minutes_per_gb=1, size_mb=compare_mb),
    params:
        job=plan.job("studies.compare.measuring:find_overlaps", trained_on=trained_on),


use rule job as bound_compared with:
    input:
        tokenizers=[plan.tokenizer(compare.named[name]) for name in contestants],
        corpus=plan.corpus(compare.corpus),
        split=plan.split(compare.corpus, compare.split),
    output:
        result=plan.path("compare/bounds.json"),
    threads: 8
    resources:
        **plan.resources(mem_mb=bound_mb, mem_per_mb=0, minutes=15 + 10 * len(contestants), size_mb=compare_mb),
    params:
        job=plan.job(
            "studies.compare.bounding:bound_contestants",
            contestants=contestants,
            languages=compare.languages,
        ),


use rule job as gather_comparison with:
    input:
        test_text=compare_texts["test"],
        validation_text=compare_texts.get("validation", []),
        overlap=plan.overlap(compare.corpus, compare.split),
        own_overlaps=rules.find_own_overlaps.output.result if contestants else [],
        denominators=compare_costs,
        bounds=rules.bound_compared.output.result if compare.bound else [],
        samples=expand(rules.measure_compared.output.result, compared=list(compare.named)),
        models=[plan.path(model.record) for model in compare.model_plans()],
        test_losses=compared_losses(compare.named, "test"),
        validation_losses=compared_losses(contestants, "validation") if compare.chooses else [],
        training_corpora=[plan.corpus(name) for name in training_corpora(compare_trainings)],
    output:
        result=plan.path("compare/findings.json"),
    resources:
        **plan.resources(mem_mb=800, mem_per_mb=0.05, minutes_per_gb=0.2, size_mb=compare_mb),
    params:
        job=plan.job(
            "studies.compare.gathering:gather_comparison",
            corpus=compare.corpus,
            split=compare.split,
            trainings=compare_trainings,
            contestants=contestants,
            choose_by=compare.choose_by,
            weights=compare.weights,
            curves=compare.curves(plan.context),
            seed=compare.seed,
        ),
