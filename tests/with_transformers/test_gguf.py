"""From a model's folder to a GGUF file. The slow tests need llama.cpp's programs on the PATH, and some its source."""

import json
import os
import shutil
import subprocess

import gguf
import numpy as np
import pytest
import torch
from runtimes_support import trained
from support import made_up_text
from transformers import AutoConfig, AutoModelForCausalLM

import mergelab

needs_llama_cpp = pytest.mark.skipif(not shutil.which("llama-debug"), reason="llama.cpp is not on the PATH")
CONVERTER = os.environ.get("MERGELAB_CONVERTER")
needs_converter = pytest.mark.skipif(not CONVERTER, reason="set MERGELAB_CONVERTER to convert_hf_to_gguf.py")
SIZES = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4, "max_position_embeddings": 128}
GROUPED = {"intermediate_size": 96, "num_key_value_heads": 2}
LLAMA3_ROTATION = {"rope_type": "llama3", "rope_theta": 500.0, "factor": 8.0, "original_max_position_embeddings": 32}
LLAMA3_ROTATION |= {"low_freq_factor": 1.0, "high_freq_factor": 4.0}
MODELS = {
    "llama": GROUPED | {"rope_parameters": LLAMA3_ROTATION, "tie_word_embeddings": True, "attention_bias": True},
    "mistral": GROUPED | {"head_dim": 32},
    "qwen2": GROUPED,
    "qwen3": GROUPED | {"head_dim": 32},
    "gpt2": {},
    "olmo2": GROUPED | {"pad_token_id": None},  # which needs the converter
}
OUR_OWN = [kind for kind in MODELS if kind != "olmo2"]
ROWS = 960  # for 900 tokens


def saved_model(folder, kind, dtype=torch.float32, **options):
    tokenizer = trained(folder, **{"design": "qwen35"} | options)
    ids = {"vocab_size": ROWS, "bos_token_id": None, "eos_token_id": tokenizer.eos_id}
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(kind, **SIZES, **MODELS[kind], **ids))
    for weight in model.parameters():  # so that biases, norms and attention all matter
        weight.data += 0.15 * torch.randn_like(weight)
    model.to(dtype).save_pretrained(folder, max_shard_size="200KB")
    return tokenizer, model.float().eval()


def tensors_of(file):
    return {each.name: gguf.dequantize(each.data, each.tensor_type) for each in gguf.GGUFReader(file).tensors}


def test_the_file_holds_our_vocabulary_and_the_weights_in_their_own_type(tmp_path):
    chat = mergelab.SpecialTokens(eos="<|im_end|>", extra=["<|im_start|>"])
    tokenizer, model = saved_model(tmp_path / "model", "llama", torch.bfloat16, special_tokens=chat)
    reader = gguf.GGUFReader(mergelab.to_gguf(tmp_path / "model", tmp_path / "model.gguf").path)
    stored = {name.removeprefix("tokenizer.").removeprefix("ggml."): f.contents() for name, f in reader.fields.items()}
    assert (stored["model"], stored["pre"], stored["add_bos_token"]) == ("gpt2", "qwen35", False)
    assert stored["tokens"][:900] == tokenizer.tokens
    assert stored["token_type"] == [1] * 898 + [3] * 2 + [5] * 60
    assert stored["merges"] == [f"{left} {right}" for left, right in tokenizer.merge_strings()]
    assert stored["eos_token_id"] == 898
    assert "<|im_start|>" in stored["chat_template"]
    assert {each.tensor_type.name for each in reader.tensors if len(each.shape) == 2} == {"BF16"}
    tensors, weights = tensors_of(tmp_path / "model.gguf"), model.state_dict()
    assert np.array_equal(tensors["token_embd.weight"], weights["model.embed_tokens.weight"])
    assert np.array_equal(tensors["blk.1.ffn_norm.weight"], weights["model.layers.1.post_attention_layernorm.weight"])
    second_head = [16, 24, 17, 25]  # its rows 0 and 8 are rotated together, and then 1 and 9
    keys = weights["model.layers.0.self_attn.k_proj.weight"]
    assert np.array_equal(tensors["blk.0.attn_k.weight"][16:20], keys[second_head])


@pytest.mark.parametrize(
    ("options", "config", "message"),
    [
        ({"design": "multilingual"}, {}, "fixed list of patterns.*--design qwen35"),
        ({"method": "fewest"}, {}, "Unigram.*--method bpe"),
        ({}, {"vocab_size": 800}, "900 ids, and its model 800.*mergelab adapt"),
        ({}, {"vocab_size": 1000}, "no embedding with the 1,000 rows"),
        ({}, {"model_type": "olmo2"}, "type olmo2.*--converter"),
        ({}, {"hidden_act": "gelu"}, "hidden_act.*--converter"),
        ({}, {"rope_parameters": {"rope_type": "yarn"}}, "rope_type yarn.*--converter"),
    ],
)
def test_what_llama_cpp_would_run_wrongly_is_refused_and_the_old_file_stays(tmp_path, options, config, message):
    saved_model(tmp_path / "model", "mistral", **options)
    file = tmp_path / "model/config.json"
    file.write_text(json.dumps(json.loads(file.read_bytes()) | config))
    (tmp_path / "model.gguf").write_text("earlier")
    with pytest.raises(mergelab.InputError, match=message):
        mergelab.to_gguf(tmp_path / "model", tmp_path / "model.gguf")
    assert [each.read_text() for each in tmp_path.glob("*.gguf")] == ["earlier"]


def test_weights_that_end_early_are_refused(tmp_path):
    saved_model(tmp_path / "model", "gpt2")
    shard = max((tmp_path / "model").glob("*.safetensors"))
    shard.write_bytes(shard.read_bytes()[:-10])
    with pytest.raises(mergelab.InputError, match=f"{shard.name} is not a whole safetensors file"):
        mergelab.to_gguf(tmp_path / "model", tmp_path / "model.gguf")


def assert_same_logits(file, tokenizer, model):
    text = made_up_text("hi", 9, 1) + " def wrap(text, 123):"
    command = ["llama-debug", "-m", file, "-p", text, "-t", "1", "--save-logits", "--logits-output-dir", file.parent]
    subprocess.run(command, check=True, capture_output=True)
    ids = tokenizer.encode(text).tolist()
    assert np.fromfile(file.with_name("llamacpp-model-tokens.bin"), np.int32).tolist() == ids
    expected = model(torch.tensor([ids])).logits[0, -1].detach().numpy()
    found = np.fromfile(file.with_name("llamacpp-model.bin"), np.float32)
    assert np.abs(found - expected).max() < 0.03 * expected.std()


@pytest.mark.exhaustive
@needs_llama_cpp
@pytest.mark.parametrize("kind", OUR_OWN)
def test_llama_cpp_computes_the_logits_of_transformers_from_our_ids(tmp_path, kind):
    tokenizer, model = saved_model(tmp_path / "model", kind, design="metaspace" if kind == "mistral" else "qwen35")
    assert mergelab.to_gguf(tmp_path / "model", tmp_path / "model.gguf").is_checked
    assert_same_logits(tmp_path / "model.gguf", tokenizer, model)


@pytest.mark.exhaustive
@needs_llama_cpp
@needs_converter
def test_llama_cpps_converter_takes_other_models_with_our_vocabulary(tmp_path):
    tokenizer, model = saved_model(tmp_path / "model", "olmo2")
    assert mergelab.to_gguf(tmp_path / "model", tmp_path / "model.gguf", converter=CONVERTER).is_checked
    assert_same_logits(tmp_path / "model.gguf", tokenizer, model)


@pytest.mark.exhaustive
@needs_llama_cpp
def test_a_tokenizer_that_normalises_is_written_with_a_note(tmp_path):
    saved_model(tmp_path / "model", "qwen3", normalization="NFC")
    written = mergelab.to_gguf(tmp_path / "model", tmp_path / "model.gguf")
    assert written.is_checked
    assert written.notes == ["llama.cpp does not normalise, so put text into NFC first."]
