"""The input functions of ../bias.smk."""


def counterfactual_file(wildcards):
    counterfactual = bias.counterfactuals[wildcards.counterfactual]
    if counterfactual.window_file:
        return plan.path(counterfactual.window_file)
    return plan.tokenizer(counterfactual.name)


@per_job
def bias_model(wildcards):
    return models.plans["bias/{counterfactual}/{role}/seed-{seed}".format(**wildcards)]


def window_spec(wildcards):
    return bias.window_spec(wildcards.counterfactual, wildcards.get("role", "model"))


def supplied_files(wildcards):
    return bias.supplied(wildcards.counterfactual)


def supplied_mb(wildcards):
    return sum(Path(file).stat().st_size for file in supplied_files(wildcards)) / 2**20


def first_bias_model(wildcards):
    """There is none where the user supplies log probabilities."""
    return [plan.path(model.record) for model in bias.plans(wildcards.counterfactual, "model")[:1]]


def bias_scores(role):
    def files(wildcards):
        if bias.log_probs and role == "model":
            return [plan.path(f"bias/{wildcards.counterfactual}/supplied-scores.npz")]
        return [plan.path(f"{model.folder}/scores.npz") for model in bias.plans(wildcards.counterfactual, role)]

    return files
