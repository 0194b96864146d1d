"""Saved folders in tokenizers 0.23.3 and transformers: the ids of some texts, and what those decode to."""

import json
import sys

from tokenizers import Tokenizer
from transformers import AutoTokenizer


def round_trips(folder, texts):
    plain = Tokenizer.from_file(f"{folder}/tokenizer.json")
    plain.encode_special_tokens = True
    auto = AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
    plain_ids = [plain.encode(text, add_special_tokens=False).ids for text in texts]
    auto_ids = [auto.encode(text, add_special_tokens=False) for text in texts]
    return {
        "tokenizers": {"ids": plain_ids, "texts": plain.decode_batch(plain_ids)},
        "transformers": {"ids": auto_ids, "texts": auto.batch_decode(auto_ids)},
    }


json.dump([round_trips(**request) for request in json.load(sys.stdin)], sys.stdout)
