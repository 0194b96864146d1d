"""The input functions of ../counterfactuals.smk."""


def window_counts(part):
    """The user's dict.txt, or the word counts of one part of the corpus."""
    if window.dictionary:
        return plan.path("window/imported-dictionary.npz")
    return plan.dictionary(window.corpus, window.split, part, "gpt2")
