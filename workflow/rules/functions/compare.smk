"""The input functions of ../compare.smk."""

from mergelab.studies.compare.settings import TrainedOn


def compared_tokenizer(wildcards):
    return plan.tokenizer(compare.named[wildcards.compared])


def compared_parts(wildcards):
    return compare.parts_of(wildcards.compared)


def compared_losses(names, part):
    return [plan.path(model.losses(part)) for name in names for model in compare.models_of(name)]


def training_text_of(names):
    """The line hashes of all text that these tokenizers learned from, and where in that list each one's are."""
    hashes, trained_on = [], {name: [] for name in names}
    for name in names:
        for made in plan.context.lineage(compare.named[name]):
            for text in made.trained_on:
                own = plan.training_hashes(*text)
                hashes += [] if own[0] in hashes else own
                first = hashes.index(own[0])
                trained_on[name].append(TrainedOn(first, first + len(own), made.languages))
    return hashes, trained_on


@per_job
def compare_piece(wildcards):
    return compare_pieces[wildcards.piece]


def bigram_mb(wildcards):
    """A bigram model is mapped into memory. Its distinct pairs grow more slowly than the text."""
    return 1200 + 2 * compare_mb**0.75


def bound_mb(wildcards):
    """Memory for the lattices, which grow with the distinct words, up to their limit."""
    return min(1000 + 800 * compare_mb**0.5, 14000)
