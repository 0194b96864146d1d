"""The input functions of ../fairness.smk."""


def fairness_mb(text):
    return plan.text_mb(fairness.source_of(text).corpus)


def fairness_text(text):
    return plan.joined_text(fairness.joining(text))


def fairness_counts(text, cuts="design"):
    return plan.path(f"fairness/counts/{text}/{cuts}/units.json")


def entry_inputs(wildcards):
    """The study's own tokenizers are also measured from word counts, which are cut as they cut text."""
    name = wildcards.name
    if name in fairness.named_baselines:
        file = plan.tokenizer(fairness.named_baselines[name])
        return {"tokenizer": file, "training": [], "counted": [], "validation": []}
    cuts = balanced_cuts if name in ("balanced", "plain_bpe") else "design"
    return {
        "tokenizer": plan.tokenizer(name),
        "training": plan.path(f"fairness/{name}/fit.json"),
        "counted": fairness_counts(fairness.judged_text, cuts),
        "validation": fairness_counts("validation", cuts) if "validation" in fairness.texts else [],
    }
