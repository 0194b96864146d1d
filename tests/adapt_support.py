"""Tiny models with random weights, and tokenizers for them."""

from pathlib import Path

import torch
import transformers
from safetensors.torch import load_file
from support import made_up_text

import mergelab

TINY = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 1, "num_attention_heads": 2}
SPECIAL = {"bos": "<s>", "eos": "</s>", "pad": "<pad>", "extra": ["<mask>"]}


def write_texts(folder):
    for lang in ("en", "hi"):
        (folder / f"{lang}.txt").write_text(made_up_text(lang, 0, 200))
        (folder / f"{lang}-test.txt").write_text(made_up_text(lang, 1, 20))


def write_model(folder, tokenizer, kind="LlamaForCausalLM", dtype=torch.float32, shard="1GB", **settings):
    """`tokenizer` is a folder. The biases are random too, so that a row of them cannot be mistaken for another."""
    loaded = transformers.AutoTokenizer.from_pretrained(tokenizer, mask_token="<mask>")
    ids = {f"{role}_token_id": getattr(loaded, f"{role}_token_id") for role in ("bos", "eos", "pad")}
    architecture = getattr(transformers, kind)
    torch.manual_seed(0)
    model = architecture(architecture.config_class(**{"vocab_size": len(loaded), **TINY, **ids, **settings}))
    for name, weight in model.named_parameters():
        if name.endswith("bias"):
            torch.nn.init.normal_(weight, std=0.1)
    model.to(dtype).save_pretrained(folder, max_shard_size=shard)
    loaded.save_pretrained(folder)
    return folder


def write_base(folder):
    """The texts, the tokenizer `base`, and its edits `extended` and `pruned`."""
    write_texts(folder)
    mergelab.train(folder / "en.txt", "gpt2", 400, special_tokens=SPECIAL).save(folder / "plain")
    transformers.AutoTokenizer.from_pretrained(folder / "plain", mask_token="<mask>").save_pretrained(folder / "base")
    mergelab.extend(folder / "base", folder / "hi.txt", 60).save(folder / "extended")
    mergelab.prune(folder / "base", folder / "en-test.txt", 330).save(folder / "pruned")


def stored(folder):
    return {name: tensor for file in Path(folder).glob("*.safetensors") for name, tensor in load_file(file).items()}


def old_ids(tokenizer_folder):
    rows = (Path(tokenizer_folder) / "old_ids.csv").read_text().splitlines()[1:]
    return [list(map(int, row.split(",")[1].split())) for row in rows]


def same_bits(one, other):
    return one.dtype == other.dtype and torch.equal(
        one.contiguous().view(torch.uint8), other.contiguous().view(torch.uint8)
    )
