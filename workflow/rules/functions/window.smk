"""The input functions of ../window.smk."""


def window_counts(part):
    """The user's dict.txt, or the word counts of one part of the corpus."""
    if window.dictionary:
        return plan.path("window/imported-dictionary.npz")
    return plan.dictionary(window.corpus, window.split, part, "gpt2")


@per_job
def grid_point(wildcards):
    return window.grid[wildcards.grid_name]


def morphemes_if_aligned(wildcards):
    return rules.segment.output.morphemes if grid_point(wildcards).alignment else []


def imported_spec(role):
    """How the config names the user's own `model` or `counterfactual`, if it does."""
    return lambda wildcards: window.imported(wildcards.grid_name, role) or ""


def imported_file(role):
    return lambda wildcards: plan.tokenizer(spec) if (spec := window.imported(wildcards.grid_name, role)) else []
