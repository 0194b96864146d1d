"""The input functions of ../bias.smk."""


def counterfactual_file(wildcards):
    counterfactual = bias.counterfactuals[wildcards.counterfactual]
    if counterfactual.window_file:
        return study.path(counterfactual.window_file)
    return study.tokenizer(counterfactual.name)


def bias_model(wildcards):
    return planned.models["bias/{counterfactual}/{role}/seed-{seed}".format(**wildcards)]


def bias_scores(wildcards, role):
    if bias.log_probs and role == "model":
        return [study.path(f"bias/{wildcards.counterfactual}/supplied-scores.npz")]
    return [study.path(f"{plan.folder}/scores.npz") for plan in bias.plans(wildcards.counterfactual, role)]
