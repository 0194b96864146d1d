"""The input functions of ../language_models.smk."""


def text_plan(wildcards):
    return planned.texts[wildcards.text_folder]


def model_plan(wildcards):
    return planned.models[wildcards.model_folder]
