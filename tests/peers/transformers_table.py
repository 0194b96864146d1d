"""Write tokenizer/formats/transformers-5.27.json to stdout, by asking transformers about its tokenizer classes.

Run it in the peers' environment.
"""

import inspect
import json

import transformers
from transformers.models.auto import tokenization_auto as auto

GENERIC = "PreTrainedTokenizerFast"
GENERIC_NAMES = {"TokenizersBackend", "PythonBackend", "MistralCommonBackend", GENERIC}


def class_named(name):
    """None for a generic class, and for one that needs a library which is not installed."""
    found = None if name in GENERIC_NAMES else auto.tokenizer_class_from_name(name)
    is_usable = inspect.isclass(found) and issubclass(found, transformers.PreTrainedTokenizerBase)
    return found if is_usable and found.__name__ not in GENERIC_NAMES else None


def defaults_of(cls):
    """The roles that the class gives where a folder names none, and its other defaults where they are unusual."""
    parameters = {}
    for ancestor in reversed(cls.__mro__[:-1]):
        parameters |= inspect.signature(ancestor.__init__).parameters
    defaults = {
        name: parameter.default
        for name, parameter in parameters.items()
        if name in cls.SPECIAL_TOKENS_ATTRIBUTES and isinstance(parameter.default, str)
    }
    for name in ("padding_side", "model_input_names"):
        if getattr(cls, name) != getattr(transformers.TokenizersBackend, name):
            defaults[name] = getattr(cls, name)
    return defaults


def table():
    registered = {kind: name for kind, name in auto.TOKENIZER_MAPPING_NAMES.items() if name}
    names = {name.removesuffix("Fast") for name in [*dir(transformers), *registered.values()]}
    classes = {name: cls for name in sorted(names) if name.endswith("Tokenizer") and (cls := class_named(name))}
    model_types = {kind: name.removesuffix("Fast") for kind, name in sorted(registered.items())}
    return {
        "defaults": {name: defaults_of(cls) for name, cls in classes.items()},
        "aliases": {name: cls.__name__ for name, cls in classes.items() if cls.__name__ != name},
        "model_types": {
            kind: GENERIC if registered[kind] in GENERIC_NAMES else name for kind, name in model_types.items()
        },
        "forcing_types": sorted(auto.MODELS_WITH_INCORRECT_HUB_TOKENIZER_CLASS),
        "generic_models": auto.MODEL_IDS_TO_TOKENIZERS_BACKEND,
    }


if __name__ == "__main__":
    print(json.dumps(table(), indent=1))
