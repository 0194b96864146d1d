"""The input functions of ../fairness.smk."""


def fairness_mb(text):
    return plan.text_mb(fairness.source_of(text).corpus)


def fairness_text(text):
    return plan.joined_text(fairness.joining(text))


def fairness_counts(text):
    return plan.path(f"fairness/counts/{text}/units.json")


def fairness_files():
    """Those of the measured tokenizers that the config makes."""
    specs = {name: fairness.named_baselines.get(name, name) for name in fairness_names}
    made = plan.context.tokenizers
    return {name: made[spec].file for name, spec in specs.items() if spec in made}


def entry_inputs(wildcards):
    name, has_validation = wildcards.name, "validation" in fairness.texts
    if name in fairness.named_baselines:
        return {"tokenizer": plan.tokenizer(fairness.named_baselines[name])}
    if name in fairness_recipes:
        return {
            "tokenizer": plan.tokenizer(name),
            "recipe": plan.path(fairness_recipes[name].record),
            "validation": fairness_text("validation") if has_validation else [],
        }
    return {
        "tokenizer": plan.tokenizer(name),
        "fit": plan.path(f"fairness/{name}/fit.json"),
        "counted": fairness_counts(fairness.judged_text),
        "counted_validation": fairness_counts("validation") if has_validation else [],
    }


def balanced_results():
    if not fairness_recipes:
        return {}
    return {
        "recipe": plan.path(fairness_recipes["balanced"].record),
        "balanced": plan.tokenizer("balanced"),
        "curves": rules.refit_balanced.output.result,
    }
