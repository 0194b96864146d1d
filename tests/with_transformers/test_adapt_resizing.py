"""`adapt` without text: the folder that it writes, as transformers loads it."""

import json
import shutil

import pytest
import torch
import transformers
from adapt_support import old_ids, same_bits, stored, write_base, write_model
from support import made_up_text

import mergelab
from mergelab import InputError

pytestmark = pytest.mark.filterwarnings("ignore:The new tokens are untrained")
T5 = {"d_model": 32, "d_ff": 48, "d_kv": 16, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 399}
# The class, its settings, and how many stored tensors have a row for each token.
MODELS = {
    "tied": ("LlamaForCausalLM", {"tie_word_embeddings": True, "dtype": torch.bfloat16}, 1),
    "untied, in shards": ("LlamaForCausalLM", {"dtype": torch.float16, "shard": "20KB"}, 2),
    "head with a bias": ("PhiForCausalLM", {}, 3),
    "masked": ("BertForMaskedLM", {}, 2),
    "other lengths equal the vocabulary's": (
        "BertModel",
        {"intermediate_size": 400, "max_position_embeddings": 400},
        1,
    ),
    "encoder-decoder": ("T5ForConditionalGeneration", T5, 1),
}


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("adapt")
    write_base(folder)
    write_model(folder / "model", folder / "base")
    return folder


def loaded(folder, kind="AutoModelForCausalLM"):
    model, loading = getattr(transformers, kind).from_pretrained(folder, output_loading_info=True)
    assert not any(loading.values()), loading
    return model.eval().requires_grad_(False), transformers.AutoTokenizer.from_pretrained(folder)


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("edit", ["extended", "pruned"])
@pytest.mark.parametrize("name", MODELS)
def test_rows_are_copied_or_averaged_and_all_else_is_the_same(base, tmp_path, name, edit):
    kind, settings, with_rows = MODELS[name]
    model = write_model(tmp_path / "model", base / "base", kind, **settings)
    original = contents(model)
    adaptation = mergelab.adapt(model, base / edit, out=tmp_path / "out")

    before, after, sources = stored(model), stored(tmp_path / "out"), old_ids(base / edit)
    assert before.keys() == after.keys()
    changed = [name for name in before if before[name].shape != after[name].shape]
    assert len(changed) == with_rows
    for name, old in before.items():
        rows = torch.stack([old[ids].float().mean(0) for ids in sources]).to(old.dtype) if name in changed else old
        assert same_bits(after[name], rows), name
    assert (adaptation.new_tokens, adaptation.removed_tokens) == {"extended": (60, 0), "pruned": (0, 70)}[edit]
    adapted, tokenizer = loaded(tmp_path / "out", kind)
    assert len(adapted.get_input_embeddings().weight) == len(tokenizer) == len(sources)
    assert (adapted.config.eos_token_id, adapted.config.pad_token_id) == (
        tokenizer.eos_token_id,
        tokenizer.pad_token_id,
    )
    assert contents(model) == original


def test_the_index_of_shards_has_the_new_size(base, tmp_path):
    mergelab.adapt(write_model(tmp_path / "model", base / "base", shard="20KB"), base / "pruned", out=tmp_path / "out")
    totals = json.loads((tmp_path / "out/model.safetensors.index.json").read_text())["metadata"]
    tensors = stored(tmp_path / "out").values()
    assert totals == {"total_size": sum(t.nbytes for t in tensors), "total_parameters": sum(t.numel() for t in tensors)}


def test_kept_tokens_keep_their_logits(base, tmp_path):
    mergelab.adapt(base / "model", base / "pruned", out=tmp_path)
    (original, _), (pruned, tokenizer) = loaded(base / "model"), loaded(tmp_path)
    kept = torch.tensor(old_ids(base / "pruned"))[:, 0]
    ids = tokenizer(made_up_text("en", 5, 2), return_tensors="pt").input_ids
    torch.testing.assert_close(pruned(ids).logits, original(kept[ids]).logits[..., kept], rtol=0, atol=1e-6)


def test_every_id_in_the_configs_names_the_same_token(base, tmp_path):
    model = shutil.copytree(base / "model", tmp_path / "model")
    new_id = {old: new for new, (old,) in enumerate(old_ids(base / "pruned"))}
    removed, last = min(set(range(400)) - new_id.keys()), max(old for old in new_id if old < 396)
    assert new_id[last] != last
    edit_json(
        model / "config.json", image_token_index=last, sep_token_id=None, mask_token_id=-1, eos_token_id=[397, 399]
    )
    edit_json(
        model / "generation_config.json",
        eos_token_id=[397, removed, last],
        suppress_tokens=[removed, last],
        bad_words_ids=[[1, last], [1, removed]],
        forced_decoder_ids=[[last, last], [2, None]],
        sequence_bias=[[[last], -2.0], [[removed], 1.0]],
        lang_to_id={"en": last},
        max_length=last,
    )
    mergelab.adapt(model, base / "pruned", out=tmp_path / "out")
    config, generation = (json.loads((tmp_path / f"out/{n}config.json").read_text()) for n in ("", "generation_"))
    moved = new_id[last]
    assert config.items() >= {"image_token_index": moved, "sep_token_id": None, "mask_token_id": -1}.items()
    assert config["eos_token_id"] == [327, 329]
    wanted = {
        "bos_token_id": 326,
        "eos_token_id": [327, moved],
        "suppress_tokens": [moved],
        "bad_words_ids": [[1, moved]],
        "forced_decoder_ids": [[last, moved], [2, None]],
        "sequence_bias": [[[moved], -2.0]],
        "lang_to_id": {"en": moved},
        "max_length": last,
    }
    assert {key: generation[key] for key in wanted} == wanted


def test_an_id_that_the_config_leaves_to_its_default_is_written(base, tmp_path):
    model = shutil.copytree(base / "model", tmp_path / "model")
    config = json.loads((model / "config.json").read_text())
    del config["eos_token_id"]  # which is then 2
    (model / "config.json").write_text(json.dumps(config))
    other = mergelab.train(base / "hi.txt", "metaspace", 400, special_tokens={"bos": "<s>", "eos": "</s>"})
    mergelab.adapt(model, other, out=tmp_path / "out")
    named = transformers.AutoConfig.from_pretrained(tmp_path / "out").eos_token_id
    assert named != 2 and other.decode([named]) == mergelab.load_tokenizer(model).decode([2])


@pytest.mark.parametrize(("edit", "size"), [("extended", 512), ("pruned", 384)])
def test_a_padded_vocabulary_stays_padded(base, tmp_path, edit, size):
    model = write_model(tmp_path / "model", base / "base", vocab_size=448)
    mergelab.adapt(model, base / edit, out=tmp_path / "out")
    before, after, sources = (
        stored(model)["lm_head.weight"],
        stored(tmp_path / "out")["lm_head.weight"],
        old_ids(base / edit),
    )
    assert len(after) == loaded(tmp_path / "out")[0].config.vocab_size == size
    assert torch.equal(after[: len(sources)], torch.stack([before[ids].mean(0) for ids in sources]))
    assert all((row == before[400:]).all(1).any() for row in after[len(sources) :])


def test_a_wholly_new_tokenizer_of_another_kind(base, tmp_path):
    special = {"bos": "<begin>", "eos": "<end>", "extra": ["<tool>"]}
    new = mergelab.train([base / "en.txt", base / "hi.txt"], "metaspace", 500, method="unigram", special_tokens=special)
    mergelab.adapt(base / "model", new, out=tmp_path)
    (original, old), (adapted, _) = loaded(base / "model"), loaded(tmp_path)
    before, after = original.lm_head.weight, adapted.lm_head.weight
    assert (adapted.generation_config.eos_token_id, adapted.config.pad_token_id) == (new.eos_id, None)
    assert torch.equal(after[new.eos_id], before[old.eos_token_id])
    torch.testing.assert_close(after[new.ids["<tool>"]], before.mean(0))
    pieces = [token for token in new.tokens if token.lstrip("▁").isalpha()]
    assert len(pieces) > 100
    for piece in pieces:
        parts = old(piece.replace("▁", " "), add_special_tokens=False).input_ids
        assert torch.equal(after[new.ids[piece]], before[parts].mean(0)), piece


def test_a_models_other_files_come_along_but_not_its_code_or_other_weights(base, tmp_path):
    model = shutil.copytree(base / "model", tmp_path / "model")
    (model / "1_Pooling").mkdir()
    for name in ("LICENSE", "1_Pooling/config.json", "modeling.py", "pytorch_model.bin"):
        (model / name).write_text("{}")
    mergelab.adapt(model, base / "pruned", out=tmp_path / "out")
    names = contents(tmp_path / "out").keys()
    assert names >= {"LICENSE", "1_Pooling/config.json"} and not names & {"modeling.py", "pytorch_model.bin"}


def test_untrained_tokens_are_warned_of(base, tmp_path):
    with pytest.warns(UserWarning, match="untrained"):
        mergelab.adapt(base / "model", base / "extended", out=tmp_path)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-10])


FAULTS = {
    "own code": lambda model: edit_json(model / "config.json", model_type="mine", auto_map={"AutoConfig": "a.B"}),
    "has no model.safetensors": lambda model: (model / "model.safetensors").rename(model / "pytorch_model.bin"),
    "no whole safetensors file": lambda model: cut_short(model / "model.safetensors"),
    "not a JSON object": lambda model: cut_short(model / "config.json"),
    "has no config.json": lambda model: (model / "config.json").unlink(),
    "needs its own tokenizer": lambda model: (model / "tokenizer.json").unlink(),
    "401 rows": lambda model: edit_json(model / "config.json", vocab_size=401),
    "second vocabulary": lambda model: edit_json(model / "config.json", decoder_vocab_size=90),
    "timestamp": lambda model: edit_json(model / "generation_config.json", no_timestamps_token_id=399),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_faulty_model_is_refused_and_the_earlier_result_stays(base, tmp_path, cause):
    mergelab.adapt(base / "model", base / "pruned", out=tmp_path / "out")
    earlier = contents(tmp_path / "out")
    FAULTS[cause](model := shutil.copytree(base / "model", tmp_path / "model"))
    with pytest.raises(InputError, match=cause):
        mergelab.adapt(model, base / "extended", out=tmp_path / "out")
    assert contents(tmp_path / "out") == earlier


@pytest.mark.parametrize(
    ("kind", "special", "cause"),
    [
        ("LlamaForCausalLM", {"bos": "<s>"}, "eos_token_id .* '</s>', which the new tokenizer lacks"),
        ("RobertaModel", {"bos": "<s>", "eos": "</s>", "pad": "<pad>"}, "counts positions"),
        ("Qwen2ForCausalLM", {"bos": "<s>", "eos": "</s>"}, "gives other ids"),
    ],
)
def test_a_tokenizer_that_the_model_cannot_use_is_refused(base, tmp_path, kind, special, cause):
    model = write_model(tmp_path / "model", base / "base", kind, num_key_value_heads=2)
    with pytest.raises(InputError, match=cause):
        mergelab.adapt(
            model, mergelab.train(base / "hi.txt", vocab_size=350, special_tokens=special), out=tmp_path / "out"
        )


def test_no_other_model_is_overwritten(base, tmp_path):
    other = shutil.copytree(base / "model", tmp_path / "other")
    for out, cause in [(base / "model", "own folder"), (base / "model/in", "own folder"), (other, "did not write")]:
        with pytest.raises(InputError, match=cause):
            mergelab.adapt(base / "model", base / "pruned", out=out)
    assert contents(other) == contents(base / "model")
