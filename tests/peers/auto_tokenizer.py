"""All that AutoTokenizer makes of some folders, in transformers 4 or 5."""

import json
import sys

import transformers
from transformers import AutoTokenizer

ROLES = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")


def seen_in(folder, lines):
    auto = AutoTokenizer.from_pretrained(folder)
    ids = auto(lines, add_special_tokens=False)["input_ids"]
    alone, pair = auto("a"), auto("a", "a")
    return {
        "class": type(auto).__name__,
        "ids": ids,
        "decoded": auto.batch_decode(ids),
        "size": len(auto),
        "tokens": auto.convert_ids_to_tokens(range(max(auto.get_vocab().values()) + 1)),
        "added": {
            "special": sorted(set(auto.all_special_tokens)),
            "matching": {
                token.content: [token.special, token.lstrip, token.rstrip]
                for token in auto.added_tokens_decoder.values()
            },
        },
        "behaviour": {
            "roles": {role: getattr(auto, f"{role}_token") for role in ROLES},
            "padding_side": auto.padding_side,
            "longest": auto.model_max_length,
            "inputs": sorted(alone),
            "around": [auto.convert_ids_to_tokens(each["input_ids"]) for each in (alone, pair)],
            "types": pair.get("token_type_ids"),
            "templates": auto.chat_template,
        },
    }


request = json.load(sys.stdin)
seen = {folder: seen_in(folder, request["lines"]) for folder in request["folders"]}
json.dump({"version": transformers.__version__, "folders": seen}, sys.stdout)
