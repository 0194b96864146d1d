"""The input functions of ../tokenizers.smk."""


def recipe_of(wildcards):
    return wanted[wildcards.recipe].recipe


def recipe_text_mb(wildcards):
    return study.text_mb(recipe_of(wildcards).corpus)
