"""The tables and input functions of ../training.smk."""

from mergelab.studies.shared.recipes import UsesRecipes

recipe_users = [section for section in plan.config.studies.values() if isinstance(section, UsesRecipes)]
recipe_plans = {each.folder: each for section in recipe_users for each in section.recipe_plans().values()}
cost_plans = {each.folder: each for section in recipe_users if (each := section.cost_plan())}
sentencepiece_plans = {
    each.folder: each for section in plan.config.studies.values() for each in section.sentencepiece_models()
}


@per_job
def recipe_plan(wildcards):
    """The denominators of a cost are trained as the tokenizer that they judge."""
    return recipe_plans.get(wildcards.folder) or cost_plans[wildcards.folder].like


@per_job
def recipe(wildcards):
    return recipe_plan(wildcards).recipe


def recipe_mb(wildcards):
    return plan.text_mb(recipe(wildcards).corpus)


def recipe_threads(wildcards):
    return 1 if recipe_plan(wildcards).method == "bpe" else threads_for(recipe_mb(wildcards))


def recipe_inputs(made):
    """Balanced weights are chosen on the validation lines that the training text lacks."""
    corpus, split = made.recipe.corpus, made.recipe.split
    inputs = {"counts": plan.word_counts(made.counting), "corpus": plan.corpus(corpus), "split": plan.split(corpus, split)}
    if made.recipe.weights == "balanced":
        inputs |= {"heldout": plan.heldout(corpus, split), "line_hashes": plan.line_hashes(corpus, split)}
    return inputs


def recipe_options(wildcards):
    return recipe_plan(wildcards).options()


@per_job
def sentencepiece_plan(wildcards):
    return sentencepiece_plans[wildcards.folder]


@per_job
def sentencepiece_needs(wildcards):
    model = sentencepiece_plan(wildcards)
    return model.settings.needs(plan.text_mb(model.corpus))


def sentencepiece_files():
    """Those that every model is sure to have. Some settings leave a model without a tokenizer.json."""
    files = {"model": "tokenizer.model", "vocab": "tokenizer.vocab", "config": "tokenizer_config.json"}
    if all(each.settings.gives_tokenizer_json for each in sentencepiece_plans.values()):
        files["json"] = "tokenizer.json"
    return {name: plan.path(f"{{folder}}/{file}") for name, file in files.items()}
