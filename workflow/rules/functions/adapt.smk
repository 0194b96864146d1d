"""The input functions of ../adapt.smk."""

from mergelab.files import read_json
from mergelab.pipeline.provenance import portable

models_environment = str(plan.root / "envs" / "models.yaml")


wildcard_constraints:
    adapted=one_of(plan.config.adapt.root),


@per_job
def to_adapt(wildcards):
    return plan.config.adapt.root[wildcards.adapted]


def text_to_adapt_to(wildcards):
    corpus, split = to_adapt(wildcards).texts_read()[0]
    return {
        "corpus": plan.corpus(corpus),
        "heldout": plan.heldout(corpus, split),
        "split": plan.split_if_any(corpus, split),
    }


def names_in_findings(wildcards):
    return {key: portable(getattr(to_adapt(wildcards), key), plan.config) for key in ("model", "tokenizer", "corpus")}


def tokenizer_has_seen_test(wildcards):
    each = to_adapt(wildcards)
    return bool(each.split) and plan.context.has_seen(each.tokenizer, each.texts_read()[0])


def model_mb(wildcards):
    """Snakemake asks again once the model has been fetched."""
    fetched = Path(rules.fetch_model.output.result.format(**wildcards))
    return read_json(fetched)["weight_mb"] if fetched.exists() else 0


def minutes_per_model_gb(wildcards):
    """Generous: a GB of weights trains on 100 tokens a second on the CPU, and on 5,000 on a GPU."""
    each = to_adapt(wildcards)
    tokens = (each.train_tokens or 500_000) + 2 * each.measure_bytes
    return tokens / (5000 if each.gpus else 100) / 60
