"""The input functions of ../bias.smk."""


def counterfactual_file(wildcards):
    counterfactual = bias.counterfactuals[wildcards.counterfactual]
    if counterfactual.window_file:
        return plan.path(counterfactual.window_file)
    return plan.tokenizer(counterfactual.name)


@per_job
def bias_model(wildcards):
    return models.plans["bias/{counterfactual}/{role}/seed-{seed}".format(**wildcards)]


def bias_scores(wildcards, role):
    if bias.log_probs and role == "model":
        return [plan.path(f"bias/{wildcards.counterfactual}/supplied-scores.npz")]
    return [plan.path(f"{model.folder}/scores.npz") for model in bias.plans(wildcards.counterfactual, role)]
