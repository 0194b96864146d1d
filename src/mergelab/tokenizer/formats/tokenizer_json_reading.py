"""Reading the parts of anyone's tokenizer.json."""

from collections.abc import Mapping

from mergelab.counting.patterns import GPT2, NORMALIZATIONS
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.pretokens import METASPACE
from mergelab.limits import MAX_VOCAB_SIZE
from mergelab.tokenizer.formats.tokenizer_config import with_roles
from mergelab.tokenizer.formats.tokenizer_json import CUT_AT_MARKS, MARK_SPACES
from mergelab.tokenizer.models import BPE, Model, OtherModel, Unigram, merge_array
from mergelab.tokenizer.parts import Json, Origin, TokenizerParts

# One pattern for Digits followed by GPT-2's pattern. Spaces before a digit end their piece, and so stay together.
GPT2_WITH_SINGLE_DIGITS = GPT2.replace(r" ?\p{N}+", r"\p{N}").replace(r"(?!\S)", r"(?![^\s\p{N}])")
METASPACE_OF_1X = {"type": "Metaspace", "replacement": METASPACE, "prepend": "always", "whitespace_match": "only_space"}


def flattened(step: Json | None) -> list[Json]:
    """The steps of a normaliser, a pre-tokenizer or a decoder, out of any sequences."""
    if not step:
        return []
    if step["type"] != "Sequence":
        return [step]
    inner = step.get("pretokenizers") or step.get("normalizers") or step.get("decoders") or []
    return [single for each in inner for single in flattened(each)]


def is_byte_level(definition: Json) -> bool:
    steps = [*flattened(definition.get("pre_tokenizer")), *flattened(definition.get("decoder"))]
    return bool(definition["model"].get("byte_level")) or any(step["type"] == "ByteLevel" for step in steps)


def tokens_by_id(ids: Mapping[str, int]) -> list[str]:
    if not 0 <= min(ids.values()) <= max(ids.values()) < MAX_VOCAB_SIZE:
        raise ValueError(f"its ids do not lie between 0 and {MAX_VOCAB_SIZE:,}")
    tokens = [""] * (max(ids.values()) + 1)
    for token, number in ids.items():
        tokens[number] = token
    return tokens


def _model(definition: Json, added: list[str]) -> Model:
    """The model, whose id table goes on through the added tokens, numbered as the libraries number them."""
    entry = definition["model"]
    vocab = entry["vocab"]
    tokens = [token for token, _ in vocab] if isinstance(vocab, list) else tokens_by_id(vocab)
    in_model = set(added).intersection(tokens)
    tokens += [text for text in added if text not in in_model]
    if isinstance(vocab, list):
        return Unigram(tokens, [score for _, score in vocab], entry.get("unk_id"))
    if "merges" not in entry or entry.get("continuing_subword_prefix") or entry.get("end_of_word_suffix"):
        return OtherModel(tokens)
    pairs = (merge.split(" ") if isinstance(merge, str) else merge for merge in entry["merges"])
    try:
        merges = merge_array([(vocab[left], vocab[right], vocab[left + right]) for left, right in pairs])
    except KeyError as error:
        raise ValueError(f"a merge needs the token {error}, which is not in its vocab") from None
    return BPE(tokens, "bytes" if is_byte_level(definition) else "characters", merges, bool(entry.get("ignore_merges")))


def _cutting_pattern(step: Json) -> str | None:
    """The pattern of a step that keeps both its matches and the text between them as pre-tokens."""
    if step["type"] == "ByteLevel":
        return GPT2
    if step["type"] != "Split" or step.get("behavior", "Isolated") != "Isolated":
        return None
    pattern = step["pattern"].get("Regex")
    return pattern["pattern"] if isinstance(pattern, dict) else pattern


def _pre_tokenizer(definition: Json, normalizers: list[Json]) -> PreTokenizer | None:
    """What cuts text as the file does, or None. `normalizers` are the file's, without a Unicode normal form."""
    steps = flattened(definition.get("pre_tokenizer"))
    if normalizers == MARK_SPACES and steps in ([], [CUT_AT_MARKS]):
        return PreTokenizer.named("metaspace")
    if not normalizers and definition.get("piece_normalizer") == METASPACE_OF_1X and steps == [CUT_AT_MARKS]:
        return PreTokenizer.named("metaspace")
    if normalizers or definition.get("piece_normalizer") or any(step.get("add_prefix_space") for step in steps):
        return None
    if len(steps) == 1 and steps[0]["type"] == "Metaspace" and steps[0]["replacement"] == METASPACE:
        return PreTokenizer.named("metaspace")
    cutting = [step for step in steps if step["type"] != "ByteLevel" or step.get("use_regex", True)]
    patterns = list(map(_cutting_pattern, cutting))
    if patterns == [None, GPT2] and cutting[0].get("individual_digits"):
        return PreTokenizer(GPT2_WITH_SINGLE_DIGITS)
    return PreTokenizer(patterns[0]) if len(patterns) == 1 and patterns[0] else None


def read_definition(definition: Json, config: Json) -> TokenizerParts:
    """Raises KeyError, TypeError, AttributeError or ValueError if this is no tokenizer.json."""
    added = {entry["content"]: entry["special"] for entry in definition.get("added_tokens") or [] if entry["content"]}
    model = _model(definition, list(added))
    normalizers, normalization = flattened(definition.get("normalizer")), None
    if normalizers and normalizers[0]["type"] in NORMALIZATIONS:
        normalization = normalizers.pop(0)["type"]
    pre_tokenizer = _pre_tokenizer(definition, normalizers)
    plain = tuple(text for text, is_special in added.items() if not is_special)
    origin = Origin("tokenizer.json", model, pre_tokenizer, normalization, definition, config, plain_added_tokens=plain)
    special = with_roles([text for text, is_special in added.items() if is_special], config)
    return TokenizerParts(model, pre_tokenizer, normalization, special, origin)
