"""The input functions of ../tokenizers.smk."""


def recipe_of(wildcards):
    return wanted[wildcards.recipe].recipe


def recipe_text_mb(wildcards):
    return study.text_mb(recipe_of(wildcards).corpus)


def balancing_inputs(wildcards):
    recipe = recipe_of(wildcards)
    if recipe.weights != "balanced":
        return {}
    text = recipe.corpus, recipe.split
    return {"heldout": study.heldout(*text), "line_hashes": study.line_hashes(*text)}
