"""The input functions of ../window.smk."""


def users_model(wildcards):
    spec = window.imported(wildcards.grid_name, "model")
    return plan.tokenizer(spec) if spec else []
