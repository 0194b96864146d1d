"""A model in memory, loaded as its users load it: its examples, its losses, and the text that it writes."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
import transformers
from tqdm import tqdm

from mergelab.adapting.model import Model
from mergelab.adapting.texts import Excerpt
from mergelab.errors import InputError

UNSCORED = -1
MASKED_SHARE = 0.15
BARE_SHARE = 0.25  # of the examples, which lack the token that starts a text
WORD = re.compile(r"\s*\S{1,16}\s*$|\s*\S{1,16}")  # a script without spaces is cut every so many characters
WORD_STRIDE, WORD_PASSES = 6, 3  # a masked model is measured on every sixth word, from three starts
SCORED_AT_ONCE = 512  # tokens
WRITTEN_TOKENS = 32  # in each text that a model writes
DOCUMENT_END = "<|endoftext|>"
PROBE = "One or two words, and 34."


class Example(NamedTuple):
    inputs: np.ndarray
    targets: np.ndarray  # the token to predict at each position, or UNSCORED


class Scores(NamedTuple):
    """Of some excerpts."""

    tokens: int
    bits: np.ndarray | None  # of each. None if there are unknown tokens
    bytes: np.ndarray  # that those bits are for


def in_batches(examples: Sequence[Example], tokens: int) -> list[list[int]]:
    """The examples' numbers in groups of about so many tokens. Those of a group are about as long as each other."""
    batches: list[list[int]] = [[]]
    for number in np.argsort([len(example.inputs) for example in examples], kind="stable").tolist():
        if batches[-1] and (len(batches[-1]) + 0.5) * len(examples[number].inputs) > tokens:
            batches.append([])
        batches[-1].append(number)
    return batches if examples else []


def chosen_device(name: str) -> torch.device:
    gpu = torch.accelerator.current_accelerator(check_available=True)
    if name == "gpu" and not gpu:
        raise InputError("PyTorch finds no GPU. Install its build for your GPU, or choose the device cpu.")
    return gpu if gpu and name != "cpu" else torch.device("cpu")


def load_tokenizer(folder: Path) -> Any:
    return transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)


class Network:
    """A language model, all of whose weights are frozen. The subclasses say what it predicts."""

    def __init__(self, model: Model, device: torch.device) -> None:
        # Few CPUs are fast in 16 bits, and gradients underflow in float16.
        dtype = torch.bfloat16 if device.type != "cpu" and model.config.dtype == torch.bfloat16 else torch.float32
        self.module, loading = model.architecture.from_pretrained(
            model.folder, dtype=dtype, use_safetensors=True, output_loading_info=True
        )
        if missing := loading["missing_keys"]:
            raise InputError(f"{model.name} lacks the weight {min(missing)}, so it cannot be trained. Give no text.")
        self.module.to(device).eval().requires_grad_(False)
        self.device, self.tokenizer = device, load_tokenizer(model.folder)
        self.embeddings, self.head = self.module.get_input_embeddings(), self.module.get_output_embeddings()
        self.config = model.config.get_text_config(decoder=True)
        if not self._head_is_understood():
            raise InputError(f"{model.name} makes its logits in a way that mergelab cannot train. Give no text.")

    def logits(self, hidden: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
        """What the head gives for some of its rows. Some models scale that, or cap it."""

        def setting(key: str) -> float:
            return getattr(self.config, key, None) or 1

        scale = setting("logit_scale") * setting("lm_head_multiplier") / setting("logits_scaling")
        logits = F.linear((hidden * scale).to(weight.dtype), weight, bias).float()
        cap = getattr(self.config, "final_logit_softcapping", None)
        return cap * torch.tanh(logits / cap) if cap else logits

    def all_logits(self, hidden: torch.Tensor) -> torch.Tensor:
        return self.logits(hidden, self.head.weight, self.head.bias)

    def _head_is_understood(self) -> bool:
        if not (isinstance(self.embeddings, torch.nn.Embedding) and isinstance(self.head, torch.nn.Linear)):
            return False
        ids = np.array(self.tokenizer(PROBE).input_ids)
        hidden, _ = self.hidden_states([Example(ids, ids)])
        own = self.module(input_ids=torch.tensor(ids[None], device=self.device)).logits[0].float()
        return len(hidden) == len(own) and bool((self.all_logits(hidden) - own).norm() <= 0.02 * own.norm())

    def hidden_states(self, examples: Sequence[Example]) -> tuple[torch.Tensor, torch.Tensor]:
        """What the head is given at each scored position, and the targets there. The head itself is spared its work."""

        def padded(rows: Sequence[np.ndarray], filler: int) -> torch.Tensor:
            return torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), True, filler).to(self.device)

        inputs, targets = (padded(rows, UNSCORED) for rows in zip(*examples, strict=True))
        taken: list[torch.Tensor] = []

        def take(_: torch.nn.Module, arguments: tuple[torch.Tensor, ...]) -> torch.Tensor:
            taken.append(arguments[0])
            return arguments[0][:, :0]

        with self.head.register_forward_pre_hook(take):
            self.module(input_ids=inputs.clamp(min=0), attention_mask=(inputs != UNSCORED).long())
        is_scored = targets != UNSCORED
        return taken[0][is_scored] if taken else torch.empty(0), targets[is_scored]

    def encoded(self, excerpts: Sequence[Excerpt], is_plain: bool, **options: Any) -> Any:
        """In plain text, what looks like a special token is only text."""
        texts = [excerpt.text for excerpt in excerpts]
        return self.tokenizer(texts, split_special_tokens=is_plain, verbose=False, **options)

    def examples(self, excerpts: Sequence[Excerpt], random: np.random.Generator, is_plain: bool) -> list[Example]:
        """To train on."""
        raise NotImplementedError

    def _measured(self, excerpt: Excerpt, is_plain: bool) -> Iterator[tuple[Example, np.ndarray, int]]:
        """Examples, each with the weights of its scored positions and the bytes that they stand for."""
        raise NotImplementedError

    @torch.no_grad()
    def score(self, excerpts: Sequence[Excerpt], is_plain: bool) -> Scores:
        ids = np.concatenate(self.encoded(excerpts, is_plain, add_special_tokens=False).input_ids)
        bits, sizes = np.zeros((2, len(excerpts)))
        unknown = self.tokenizer.unk_token_id
        if unknown not in (None, self.tokenizer.bos_token_id, self.tokenizer.eos_token_id) and unknown in ids:
            return Scores(len(ids), None, sizes)
        measured = [(number, *each) for number, text in enumerate(excerpts) for each in self._measured(text, is_plain)]
        examples = [example for _, example, _, _ in measured]
        for batch in tqdm(in_batches(examples, SCORED_AT_ONCE), "measuring", unit="batch", leave=False, disable=None):
            hidden, targets = self.hidden_states([examples[number] for number in batch])
            nats = F.cross_entropy(self.all_logits(hidden), targets, reduction="none").cpu().numpy()
            for excerpt, _, weights, size in map(measured.__getitem__, batch):
                bits[excerpt] += nats[: len(weights)] @ weights / math.log(2)
                sizes[excerpt] += size
                nats = nats[len(weights) :]
        return Scores(len(ids), bits, sizes)


class CausalNetwork(Network):
    """It predicts each token from those before it. A text starts with the begin token, or else the end token."""

    @property
    def start(self) -> int:
        named = [
            getattr(source, f"{role}_token_id", None)
            for role in ("bos", "eos")
            for source in (self.tokenizer, self.config)
        ]
        if (start := next((number for number in named if isinstance(number, int)), None)) is None:
            raise InputError("the tokenizer has no begin or end token to start a text with. Make it with one.")
        return start

    @property
    def _adds_start(self) -> bool:
        return bool(self.tokenizer(PROBE).input_ids[0] == self.start)

    @cached_property
    def _measuring_start(self) -> int:
        """A chat model's begin token may open a turn. Plain text is dear after that, which would flatter a change."""
        return self.start if self._adds_start else self.tokenizer.get_added_vocab().get(DOCUMENT_END, self.start)

    def examples(self, excerpts: Sequence[Excerpt], random: np.random.Generator, is_plain: bool) -> list[Example]:
        """Unless the tokenizer adds it, users will leave out the start, and so some examples do."""
        encoded = self.encoded(excerpts, is_plain, add_special_tokens=False).input_ids
        start, end, examples = self.start, self.tokenizer.eos_token_id, []
        bare_share = 0 if self._adds_start else BARE_SHARE
        for ids, excerpt in zip(encoded, excerpts, strict=True):
            starts = [] if random.random() < bare_share else [start]
            ends = [end] if excerpt.ends_document and end is not None else []
            if len(whole := np.array(starts + ids + ends)) > 1:
                examples.append(Example(whole[:-1], whole[1:]))
        return examples

    def _measured(self, excerpt: Excerpt, is_plain: bool) -> Iterator[tuple[Example, np.ndarray, int]]:
        if ids := self.encoded([excerpt], is_plain, add_special_tokens=False).input_ids[0]:
            start = self._measuring_start if is_plain else self.start
            yield Example(np.array([start, *ids[:-1]]), np.array(ids)), np.ones(len(ids)), excerpt.bytes

    def write(self, count: int, seed: int) -> list[Excerpt]:
        """Samples of what the model writes. Most begin with a random token, or a chat model's would all be alike."""
        random = np.random.default_rng(seed)
        ordinary = np.setdiff1d(
            np.arange(min(len(self.tokenizer), self.config.vocab_size)), self.tokenizer.all_special_ids
        )
        opening = self.all_logits(self.hidden_states([Example(*np.full((2, 1), self.start))])[0])[0]
        likely = opening[ordinary].cpu().double().softmax(0).numpy()
        firsts = [random.choice(ordinary, p=None if number % 4 else likely) for number in range(count)]
        prompts = torch.tensor([[self.start, first] for first in firsts], device=self.device)
        length = min(WRITTEN_TOKENS, getattr(self.config, "max_position_embeddings", math.inf) // 4)
        self.module.generation_config = transformers.GenerationConfig(do_sample=True, top_k=0, max_new_tokens=length)
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            written = self.module.generate(prompts, attention_mask=torch.ones_like(prompts))
        texts = self.tokenizer.batch_decode(written[:, 1:], clean_up_tokenization_spaces=False)
        return [Excerpt(text.replace("\ufffd", "")) for text in texts]


class MaskedNetwork(Network):
    """It predicts masked tokens from those around them."""

    def _masked(self, ids: np.ndarray, masked: np.ndarray, scored: np.ndarray) -> Example:
        if self.tokenizer.mask_token_id is None:
            raise InputError("the tokenizer has no mask token, which a masked model learns by. Extend the model's own.")
        inputs, targets = ids.copy(), np.full_like(ids, UNSCORED)
        inputs[masked], targets[scored] = self.tokenizer.mask_token_id, ids[scored]
        return Example(inputs, targets)

    def examples(self, excerpts: Sequence[Excerpt], random: np.random.Generator, is_plain: bool) -> list[Example]:
        encoded, examples = self.encoded(excerpts, is_plain, return_special_tokens_mask=True), []
        for ids, is_special in zip(encoded.input_ids, encoded.special_tokens_mask, strict=True):
            if len(in_text := np.flatnonzero(np.logical_not(is_special))):
                masked = random.choice(in_text, math.ceil(MASKED_SHARE * len(in_text)), replace=False)
                examples.append(self._masked(np.array(ids), masked, masked))
        return examples

    def _measured(self, excerpt: Excerpt, is_plain: bool) -> Iterator[tuple[Example, np.ndarray, int]]:
        """A token is easy to tell from the rest of its word, so tokenizers are compared on whole words.

        A word's bits are those of each of its tokens, with that token and the later ones masked. One token of the
        word is drawn, and counts for all.
        """
        encoded = self.encoded([excerpt], is_plain, return_special_tokens_mask=True, return_offsets_mapping=True)
        ids, words = np.array(encoded.input_ids[0]), list(WORD.finditer(excerpt.text))
        word_of = np.searchsorted([word.end() for word in words], np.array(encoded.offset_mapping[0])[:, 1])
        word_of[np.array(encoded.special_tokens_mask[0], bool)] = -1
        random = np.random.default_rng(ids)
        for first in range(0, WORD_STRIDE, WORD_STRIDE // WORD_PASSES):
            numbers = range(first, len(words), WORD_STRIDE)
            spans = [span for number in numbers if len(span := np.flatnonzero(word_of == number))]
            if tails := [span[random.integers(len(span)) :] for span in spans]:
                example = self._masked(ids, np.concatenate(tails), np.array([tail[0] for tail in tails]))
                yield example, np.array(list(map(len, spans))), sum(len(words[n][0].encode()) for n in numbers)


def load_network(model: Model, device: torch.device) -> Network:
    return (CausalNetwork if model.kind == "causal" else MaskedNetwork)(model, device)
