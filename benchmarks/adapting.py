"""The figures of docs/adapt.md: whole commands with their default settings.

python benchmarks/adapting.py [hindi] [telugu] [memory]
"""

import json
import shutil
import subprocess
import time
from math import prod

from harness import DATA, PEERS, SCRATCH, THREADS, run_chosen, whole_process

MERGELAB = PEERS.with_name("mergelab")  # which has the extra [models]
SMOLLM2 = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
WIDTH, INNER, LAYERS, ROWS = 2048, 8192, 28, 49152


def _mergelab(*arguments: object) -> None:
    subprocess.run([MERGELAB, *map(str, arguments), "--threads", str(THREADS)], check=True)


def _extended(model: str, lang: str, script: str) -> tuple[object, list[object]]:
    text = [DATA / f"ntrex128/newstest2019-ref.{lang}.txt", DATA / f"flores200/dev/{lang}_{script}.dev"]
    tokenizer = SCRATCH / f"tokenizer-{lang}"
    _mergelab("extend", model, *text, "--documents", "lines", "--add", 2000, "--out", tokenizer)
    return tokenizer, text


def _add_language(model: str, lang: str, script: str) -> None:
    tokenizer, text = _extended(model, lang, script)
    heldout, english = (DATA / f"flores200/devtest/{name}.devtest" for name in (f"{lang}_{script}", "eng_Latn"))
    start = time.perf_counter()
    measured = ["--heldout", heldout, "--served", english, "--documents", "lines"]
    _mergelab("adapt", model, tokenizer, *text, *measured, "--out", SCRATCH / f"model-{lang}")
    print(f"mergelab adapt took {time.perf_counter() - start:.0f} s")


def hindi() -> None:
    _add_language(SMOLLM2, "hin", "Deva")


def telugu() -> None:
    _add_language("hf:openai-community/gpt2", "tel", "Telu")


def _write_shard(path: object, shapes: dict[str, list[int]]) -> None:
    """Of zeros in bfloat16, as a sparse file."""
    header, size = {}, 0
    for name, shape in shapes.items():
        header[name] = {"dtype": "BF16", "shape": shape, "data_offsets": [size, size := size + 2 * prod(shape)]}
    text = json.dumps(header).encode()
    with path.open("wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        file.truncate(file.tell() + size)


def memory() -> None:
    """Without text, on a Llama of 4.2 GB in two shards, whose largest tensor takes 201 MB."""
    tokenizer, _ = _extended(SMOLLM2, "hin", "Deva")
    model, out = SCRATCH / "large-model", SCRATCH / "large-adapted"
    save = "import mergelab, sys; mergelab.load_tokenizer(sys.argv[1]).save(sys.argv[2])"
    subprocess.run([PEERS, "-c", save, SMOLLM2, model], check=True)
    config = {"model_type": "llama", "architectures": ["LlamaForCausalLM"], "vocab_size": ROWS, "hidden_size": WIDTH}
    (model / "config.json").write_text(json.dumps(config | {"intermediate_size": INNER, "num_hidden_layers": LAYERS}))
    layer = {f"self_attn.{name}_proj": [WIDTH, WIDTH] for name in "qkvo"}
    layer |= {"mlp.gate_proj": [INNER, WIDTH], "mlp.up_proj": [INNER, WIDTH], "mlp.down_proj": [WIDTH, INNER]}
    layer |= {"input_layernorm": [WIDTH], "post_attention_layernorm": [WIDTH]}
    shards = {
        "model-1.safetensors": {"model.embed_tokens.weight": [ROWS, WIDTH]},
        "model-2.safetensors": {"lm_head.weight": [ROWS, WIDTH], "model.norm.weight": [WIDTH]},
    }
    for number in range(LAYERS):
        shapes = {f"model.layers.{number}.{name}.weight": shape for name, shape in layer.items()}
        shards[f"model-{1 + 2 * number // LAYERS}.safetensors"] |= shapes
    for name, shapes in shards.items():
        _write_shard(model / name, shapes)
    index = {"weight_map": {tensor: name for name, shapes in shards.items() for tensor in shapes}}
    (model / "model.safetensors.index.json").write_text(json.dumps(index))

    imports = whole_process(
        [PEERS, "-c", "import mergelab.adapting.adapting, transformers.models.llama.modeling_llama"]
    )
    whole = whole_process([MERGELAB, "adapt", model, tokenizer, "--out", out, "--threads", THREADS])
    size = sum(file.stat().st_size for file in out.glob("*.safetensors"))
    print(f"{size / 1e9:.1f} GB in {whole.seconds:.0f} s and {whole.peak_mb:.0f} MB; imports: {imports.peak_mb:.0f} MB")
    for folder in (model, out):
        shutil.rmtree(folder)


if __name__ == "__main__":
    run_chosen(hindi, telugu, memory)
