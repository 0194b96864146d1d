"""Encode and decode lines with a saved model, through tokenizers 0.23 and transformers."""

import json
import sys

import tokenizers
from transformers import AutoTokenizer


def through_peers(folder, lines):
    plain = tokenizers.Tokenizer.from_file(f"{folder}/tokenizer.json")
    plain.encode_special_tokens = True
    auto = AutoTokenizer.from_pretrained(folder)
    plain_ids, auto_ids = [encoding.ids for encoding in plain.encode_batch(lines)], auto(lines)["input_ids"]
    return {
        "ids": {"tokenizers 0.23": plain_ids, "transformers": auto_ids},
        "texts": {"tokenizers 0.23": plain.decode_batch(plain_ids), "transformers": auto.batch_decode(auto_ids)},
        "special": {role: getattr(auto, f"{role}_token_id") for role in ("pad", "unk", "bos", "eos")},
        "special_ids": sorted(auto.all_special_ids),
        "size": len(auto),
    }


request = json.load(sys.stdin)
json.dump([through_peers(folder, request["lines"]) for folder in request["folders"]], sys.stdout)
