"""The input functions of ../language_models.smk."""


def text_plan(wildcards):
    return planned.texts[wildcards.text_folder]


def text_piece(wildcards):
    return study.pieces[text_plan(wildcards).corpus][wildcards.piece]


def text_to_encode(wildcards):
    """The training text of a corpus in several pieces has been encoded piece by piece."""
    text = text_plan(wildcards)
    if wildcards.part != "train":
        return {"corpus": study.heldout(text.corpus, text.split)}
    pieces = list(study.pieces[text.corpus]) if study.is_in_pieces(text.corpus) else []
    indexes = expand(rules.encode_piece.output.index, text_folder=text.folder, piece=pieces)
    return {"corpus": study.corpus(text.corpus), "pieces": indexes}


def model_plan(wildcards):
    return planned.models[wildcards.model_folder]
