"""Encode and decode lines with a saved model, through tokenizers 0.23 and transformers."""

import json
import sys
from pathlib import Path

import tokenizers
from transformers import AutoTokenizer


def through_peers(folder, lines):
    auto = AutoTokenizer.from_pretrained(folder)
    ids = {"transformers": auto(lines, add_special_tokens=False)["input_ids"]}
    texts = {"transformers": auto.batch_decode(ids["transformers"])}
    if Path(folder, "tokenizer.json").exists():
        plain = tokenizers.Tokenizer.from_file(f"{folder}/tokenizer.json")
        plain.encode_special_tokens = True
        ids["tokenizers 0.23"] = [encoding.ids for encoding in plain.encode_batch(lines, add_special_tokens=False)]
        texts["tokenizers 0.23"] = plain.decode_batch(ids["tokenizers 0.23"])
    messages = [{"role": "user", "content": "all"}]
    return {
        "ids": ids,
        "texts": texts,
        "chat": auto.apply_chat_template(messages, return_dict=False) if auto.chat_template else None,
        "special": {role: getattr(auto, f"{role}_token_id") for role in ("pad", "unk", "bos", "eos")},
        "special_ids": sorted(auto.all_special_ids),
        "size": len(auto),
    }


request = json.load(sys.stdin)
json.dump([through_peers(folder, request["lines"]) for folder in request["folders"]], sys.stdout)
