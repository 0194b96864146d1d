"""The weights and sizes of the commonest kinds of model, under the names and in the layout that llama.cpp expects.

Weights keep their type. What is not understood is refused, and llama.cpp's own converter can then take over.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import gguf
import numpy as np
from gguf import GGMLQuantizationType, LlamaFileType
from gguf.utility import LocalTensor, SafetensorsLocal

from mergelab.errors import InputError, listing
from mergelab.files import read_json

Config = dict[str, Any]  # config.json
USE_THE_CONVERTER = "Give --converter, with the path of llama.cpp's convert_hf_to_gguf.py"
# By safetensors' name: how NumPy holds the bits, their type in GGUF, and the type of a file of such weights.
NUMBER_TYPES = {
    "F32": (np.float32, GGMLQuantizationType.F32, LlamaFileType.ALL_F32),
    "F16": (np.float16, GGMLQuantizationType.F16, LlamaFileType.MOSTLY_F16),
    "BF16": (np.uint16, GGMLQuantizationType.BF16, LlamaFileType.MOSTLY_BF16),
}
NOT_WEIGHTS = (".attn.bias", ".attn.masked_bias", ".rotary_emb.inv_freq")  # buffers that old checkpoints hold
IN_FULL_PRECISION = ("position_embd.weight",)  # llama.cpp needs these in float32, as it does all vectors


class Weight(NamedTuple):
    name: str
    shape: tuple[int, ...]
    number_type: str
    read: Callable[[], np.ndarray]


def _rotary_settings(config: Config) -> Config:
    """transformers 5 keeps them in one place, and transformers 4 in two."""
    given = config.get("rope_parameters") or config.get("rope_scaling") or {}
    return {"rope_theta": config.get("rope_theta", 10000.0), "rope_type": given.get("type", "default"), **given}


def _head_width(config: Config) -> int:
    return config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]


def _add_llama_sizes(writer: gguf.GGUFWriter, config: Config) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config.get("num_key_value_heads") or config["num_attention_heads"])
    writer.add_key_length(_head_width(config))
    writer.add_value_length(_head_width(config))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(_head_width(config))
    writer.add_rope_freq_base(_rotary_settings(config)["rope_theta"])


def _add_gpt2_sizes(writer: gguf.GGUFWriter, config: Config) -> None:
    writer.add_block_count(config["n_layer"])
    writer.add_context_length(config["n_positions"])
    writer.add_embedding_length(config["n_embd"])
    writer.add_feed_forward_length(config.get("n_inner") or 4 * config["n_embd"])
    writer.add_head_count(config["n_head"])
    writer.add_layer_norm_eps(config["layer_norm_epsilon"])


def _in_pairs(values: np.ndarray, head_width: int) -> np.ndarray:
    """transformers rotates the two halves of a head against each other, and llama.cpp each pair of neighbours."""
    halves = np.arange(len(values)).reshape(-1, 2, head_width // 2)
    return values[halves.transpose(0, 2, 1).ravel()]


class Architecture(NamedTuple):
    in_gguf: gguf.MODEL_ARCH
    add_sizes: Callable[[gguf.GGUFWriter, Config], None]
    assumed: Config  # what llama.cpp takes for granted
    pairs_rotations: bool = False  # see _in_pairs
    transposes_layers: bool = False  # whether transformers holds the matrices of its layers transposed


LIKE_LLAMA = {"hidden_act": "silu", "use_sliding_window": False}
LIKE_GPT2 = {"activation_function": "gelu_new", "scale_attn_weights": True, "scale_attn_by_inverse_layer_idx": False}
# By model_type.
ARCHITECTURES = {
    "llama": Architecture(gguf.MODEL_ARCH.LLAMA, _add_llama_sizes, LIKE_LLAMA, pairs_rotations=True),
    "mistral": Architecture(gguf.MODEL_ARCH.LLAMA, _add_llama_sizes, LIKE_LLAMA, pairs_rotations=True),
    "qwen2": Architecture(gguf.MODEL_ARCH.QWEN2, _add_llama_sizes, LIKE_LLAMA),
    "qwen3": Architecture(gguf.MODEL_ARCH.QWEN3, _add_llama_sizes, LIKE_LLAMA),
    "gpt2": Architecture(gguf.MODEL_ARCH.GPT2, _add_gpt2_sizes, LIKE_GPT2, transposes_layers=True),
}


def _architecture(config: Config, folder: Path) -> Architecture:
    if not (architecture := ARCHITECTURES.get(config.get("model_type", ""))):
        raise InputError(
            f"{folder} holds a model of type {config.get('model_type')}, and mergelab itself converts only "
            f"{listing(ARCHITECTURES)}. {USE_THE_CONVERTER}."
        )
    assumed = architecture.assumed | {"quantization_config": None}
    unusual = [key for key, value in assumed.items() if config.get(key, value) != value]
    if (rope_type := _rotary_settings(config)["rope_type"]) not in ("default", "llama3"):
        unusual.append(f"rope_type {rope_type}")
    if unusual:
        raise InputError(f"mergelab cannot convert the {unusual[0]} of {folder / 'config.json'}. {USE_THE_CONVERTER}.")
    return architecture


def _stored_tensors(folder: Path) -> dict[str, LocalTensor]:
    index = folder / "model.safetensors.index.json"
    names = sorted(set(read_json(index)["weight_map"].values())) if index.is_file() else ["model.safetensors"]
    tensors: dict[str, LocalTensor] = {}
    for file in (folder / name for name in names):
        if not file.is_file():
            raise InputError(f"{file} is missing. Save the model with save_pretrained, which writes safetensors.")
        try:
            found = SafetensorsLocal(file).tensors
            if any(each.data_range.offset + each.data_range.size > file.stat().st_size for each in found.values()):
                raise ValueError("it ends early")
        except ValueError as error:
            raise InputError(f"{file} is not a whole safetensors file ({error}). Fetch or save it again.") from None
        tensors |= found
    return tensors


def _llama3_stretches(config: Config) -> np.ndarray:
    """Llama 3 slows each rotation: not at all if it is fast, by the whole factor if slow, and in part in between."""
    rotary, width = _rotary_settings(config), _head_width(config)
    frequencies = float(rotary["rope_theta"]) ** -(np.arange(0, width, 2) / width)
    turns = rotary["original_max_position_embeddings"] * frequencies / (2 * np.pi)
    speeds = np.interp(turns, [rotary["low_freq_factor"], rotary["high_freq_factor"]], [1 / rotary["factor"], 1])
    return (1 / speeds).astype(np.float32)


def _weights(folder: Path, config: Config, architecture: Architecture) -> Iterator[Weight]:
    names = gguf.get_tensor_name_map(architecture.in_gguf, config.get("num_hidden_layers") or config["n_layer"])

    def is_transposed(name: str) -> bool:
        return architecture.transposes_layers and name.startswith("blk.")

    def read(name: str, tensor: LocalTensor, widen: bool) -> np.ndarray:
        holder, stored_type, _ = NUMBER_TYPES[tensor.dtype]
        values = tensor.mmap_bytes().view(holder).reshape(tensor.shape)
        if widen:
            values = gguf.dequantize(values.view(np.uint8), stored_type)
        if architecture.pairs_rotations and (".attn_q." in name or ".attn_k." in name):
            values = _in_pairs(values, _head_width(config))
        return np.ascontiguousarray(values.T if is_transposed(name) else values)

    for stored_name, tensor in _stored_tensors(folder).items():
        if stored_name.endswith(NOT_WEIGHTS):
            continue
        name = names.get_name(stored_name, try_suffixes=(".weight", ".bias"))
        if name is None or tensor.dtype not in NUMBER_TYPES:
            raise InputError(
                f"mergelab cannot convert {stored_name} ({tensor.dtype}) of {folder}. {USE_THE_CONVERTER}."
            )
        widen = len(tensor.shape) == 1 or name in IN_FULL_PRECISION
        shape = tensor.shape[::-1] if is_transposed(name) else tensor.shape
        yield Weight(name, shape, "F32" if widen else tensor.dtype, partial(read, name, tensor, widen))
    if _rotary_settings(config)["rope_type"] == "llama3":
        yield Weight("rope_freqs.weight", (_head_width(config) // 2,), "F32", partial(_llama3_stretches, config))


def write_model(folder: Path, config: Config, file: Path, add_vocabulary: Callable[[gguf.GGUFWriter], None]) -> None:
    """One weight is in memory at a time."""
    architecture = _architecture(config, folder)
    writer = gguf.GGUFWriter(file, gguf.MODEL_ARCH_NAMES[architecture.in_gguf])
    try:
        architecture.add_sizes(writer, config)
        weights = list(_weights(folder, config, architecture))
    except KeyError as error:
        raise InputError(f"{folder / 'config.json'} lacks {error}. Save the model with save_pretrained.") from None
    embedding = next((weight for weight in weights if weight.name == "token_embd.weight"), None)
    if embedding is None or embedding.shape[0] != config["vocab_size"]:
        raise InputError(
            f"{folder} has no embedding with the {config['vocab_size']:,} rows that its config.json names. "
            "Make the folder with mergelab adapt."
        )
    writer.add_name(folder.resolve().name)
    writer.add_file_type(NUMBER_TYPES[embedding.number_type][2])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    add_vocabulary(writer)
    for weight in weights:
        holder, stored_type, _ = NUMBER_TYPES[weight.number_type]
        size = int(np.prod(weight.shape)) * np.dtype(holder).itemsize
        writer.add_tensor_info(weight.name, weight.shape, np.dtype(holder), size, stored_type)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for weight in weights:
            writer.write_tensor_data(weight.read())
    finally:
        writer.close()
