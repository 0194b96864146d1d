"""tokenizers 0.23.3 and transformers as references: they pre-tokenise, train and encode, as each request asks."""

import json
import sys

from tokenizers import Tokenizer, models, pre_tokenizers, trainers


def pretokenize(tokenizer, texts):
    splitter = Tokenizer.from_str(tokenizer).pre_tokenizer
    return [[piece for piece, _ in splitter.pre_tokenize_str(text)] for text in texts]


def encode(tokenizer, texts):
    return [encoding.ids for encoding in Tokenizer.from_str(tokenizer).encode_batch(texts)]


def decode(tokenizer, ids):
    return Tokenizer.from_str(tokenizer).decode_batch(ids, skip_special_tokens=False)


def auto(folder, texts, chat=None):
    """What transformers makes of a saved folder."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder)
    ids = [tokenizer.encode(text) for text in texts]
    return {
        "ids": ids,
        "decoded": [tokenizer.decode(line) for line in ids],
        "size": len(tokenizer),
        "roles": [tokenizer.bos_token_id, tokenizer.eos_token_id, tokenizer.pad_token_id],
        "chat": chat and tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"],
    }


def train_like(tokenizer, texts, vocab_size, alphabet):
    """The merges that the library learns behind the normaliser and the pre-tokenizer of a tokenizer.json."""
    given, fresh = Tokenizer.from_str(tokenizer), Tokenizer(models.BPE())
    fresh.normalizer, fresh.pre_tokenizer = given.normalizer, given.pre_tokenizer
    first = pre_tokenizers.ByteLevel.alphabet() if alphabet == "bytes" else []
    trainer = trainers.BpeTrainer(vocab_size=vocab_size, initial_alphabet=first, show_progress=False)
    fresh.train_from_iterator(texts, trainer)
    return json.loads(fresh.to_str())["model"]["merges"]


def train(design, texts, vocab_size, min_frequency, weights=None, measure=()):
    """The merges from each text repeated by its weight, and how many tokens each text in `measure` then takes."""
    tokenizer = Tokenizer(models.BPE())
    options = {"vocab_size": vocab_size, "min_frequency": min_frequency, "show_progress": False}
    if design == "metaspace":
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
        options |= {"vocab_size": vocab_size - 256, "limit_alphabet": 1000}
    else:
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        options["initial_alphabet"] = pre_tokenizers.ByteLevel.alphabet()
    repeated = [text for text, weight in zip(texts, weights or [1] * len(texts), strict=True) for _ in range(weight)]
    tokenizer.train_from_iterator(repeated, trainers.BpeTrainer(**options))
    saved = json.loads(tokenizer.to_str())
    model = saved["model"]
    if design == "metaspace":
        model["byte_fallback"] = True
        model["vocab"] |= {f"<0x{byte:02X}>": len(model["vocab"]) + byte for byte in range(256)}
    tokens = [len(ids) for ids in encode(json.dumps(saved), list(measure))]
    return {"merges": model["merges"], "vocab": model["vocab"], "tokens": tokens}


json.dump([globals()[action](**arguments) for action, arguments in json.load(sys.stdin)], sys.stdout)
