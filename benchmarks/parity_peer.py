"""ParityBpeTrainer of tokenizers 0.23.3, run in the peers' environment with the steps of another tokenizer."""

import json
import sys
from pathlib import Path

from tokenizers import Tokenizer, models, pre_tokenizers
from tokenizers.trainers import ParityBpeTrainer


def train(like: str, documents: str, vocab_size: int, output: str) -> None:
    """Save a tokenizer of `vocab_size` tokens in all, which cuts and decodes text as the one in `like` does.

    The JSON file `documents` has each language's training documents, and then each one's validation documents.
    """
    definition = json.loads(Path(like).read_bytes())
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = Tokenizer.from_file(like).pre_tokenizer
    texts, dev = json.loads(Path(documents).read_bytes())
    if definition["model"]["byte_fallback"]:
        byte_tokens = [f"<0x{byte:02X}>" for byte in range(256)]
        characters = len({character for text in texts for document in text for character in document})
    else:
        byte_tokens, characters = sorted(pre_tokenizers.ByteLevel.alphabet()), 0
    trainer = ParityBpeTrainer(num_merges=vocab_size - 256 - characters, min_frequency=1, show_progress=False)
    trainer.train_from_iterator(tokenizer, train_iterators=texts, dev_iterators=dev)
    model = json.loads(tokenizer.to_str())["model"]
    for token in byte_tokens:
        model["vocab"].setdefault(token, len(model["vocab"]))
    definition["model"] |= {"vocab": model["vocab"], "merges": model["merges"]}
    Path(output).write_text(json.dumps(definition))


if __name__ == "__main__":
    train(**json.loads(sys.argv[1]))
