"""The input functions of ../tokenizers.smk."""


@per_job
def recipe_of(wildcards):
    return wanted[wildcards.recipe].recipe


def recipe_text_mb(wildcards):
    return plan.text_mb(recipe_of(wildcards).corpus)


def balancing_inputs(wildcards):
    recipe = recipe_of(wildcards)
    if recipe.weights != "balanced":
        return {}
    text = recipe.corpus, recipe.split
    return {"heldout": plan.heldout(*text), "line_hashes": plan.line_hashes(*text)}
