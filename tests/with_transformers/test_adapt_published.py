"""`adapt` on models from the Hub, whose files differ from what transformers saves today."""

import pytest
import torch
import transformers
from adapt_support import old_ids

import mergelab

pytestmark = [pytest.mark.exhaustive, pytest.mark.filterwarnings("ignore:The new tokens are untrained")]


def pruned(name, text, size, folder):
    mergelab.prune(f"hf:{name}", text, size).save(folder / "tokenizer")
    adaptation = mergelab.adapt(f"hf:{name}", folder / "tokenizer", out=folder / "model")
    return adaptation, torch.tensor(old_ids(folder / "tokenizer"))[:, 0]


@torch.no_grad()
def test_pruned_gpt2_keeps_its_logits_and_stops(data, tmp_path):
    name = "openai-community/gpt2"
    _, kept = pruned(name, data / "wiki_en", 20000, tmp_path)
    original, model = map(transformers.AutoModelForCausalLM.from_pretrained, (name, tmp_path / "model"))
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "model")
    prompt = tokenizer(
        "Thank you for reading. Copyright 2018. All rights reserved.",
        return_tensors="pt",
    )
    torch.testing.assert_close(
        model(**prompt).logits, original(kept[prompt.input_ids]).logits[..., kept], rtol=0, atol=1e-4
    )
    written = model.generate(**prompt, max_new_tokens=40)[0, prompt.input_ids.shape[1] :].tolist()
    assert written[-1] == tokenizer.eos_token_id == 19999 and len(written) < 40


@torch.no_grad()
def test_pruned_xlm_roberta_has_the_same_hidden_states(data, tmp_path):
    name, texts = (
        "FacebookAI/xlm-roberta-base",
        [data / f"flores200/dev/{lang}.dev" for lang in ("hin_Deva", "eng_Latn")],
    )
    adaptation, kept = pruned(name, texts, 32000, tmp_path)
    lines = [line for text in texts for line in text.read_text().splitlines()[:3]]
    outputs = []
    for folder in (name, tmp_path / "model"):
        inputs = transformers.AutoTokenizer.from_pretrained(folder)(lines, padding=True, return_tensors="pt")
        outputs.append(transformers.AutoModelForMaskedLM.from_pretrained(folder)(**inputs, output_hidden_states=True))
    before, after = outputs
    assert torch.equal(after.hidden_states[-1], before.hidden_states[-1])
    torch.testing.assert_close(after.logits, before.logits[..., kept], rtol=0, atol=1e-4)
    print(*adaptation.summary())
    assert adaptation.bytes_after < 0.41 * adaptation.bytes_before


@torch.no_grad()
def test_extended_t5_translates_as_before(data, tmp_path):
    name = "google-t5/t5-small"
    mergelab.extend(f"hf:{name}", data / "flores200/dev/tel_Telu.dev", 500).save(tmp_path / "tokenizer")
    assert mergelab.adapt(f"hf:{name}", tmp_path / "tokenizer", out=tmp_path / "model").rows_after == 32640
    written = []
    for folder in (name, tmp_path / "model"):
        prompt = transformers.AutoTokenizer.from_pretrained(folder)(
            "translate English to German: The house is old.", return_tensors="pt"
        )
        written.append(transformers.AutoModelForSeq2SeqLM.from_pretrained(folder).generate(**prompt).tolist())
    assert written[0] == written[1]
