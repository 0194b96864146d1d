"""The pre-tokens of tokenizers 0.23.3. A request has a `pre_tokenizer` of tokenizer.json, texts and a normal form."""

import json
import sys

from tokenizers import Tokenizer, models


def pretokens(step, texts, normalization=None):
    """None if the library refuses the step."""
    saved = json.loads(Tokenizer(models.BPE()).to_str())
    saved |= {"pre_tokenizer": step, "normalizer": normalization and {"type": normalization}}
    try:
        tokenizer = Tokenizer.from_str(json.dumps(saved))
    except Exception:  # the library raises no narrower kind
        return None
    texts = map(tokenizer.normalizer.normalize_str, texts) if normalization else texts
    return [[piece for piece, _ in tokenizer.pre_tokenizer.pre_tokenize_str(text)] for text in texts]


json.dump([pretokens(*request) for request in json.load(sys.stdin)], sys.stdout)
