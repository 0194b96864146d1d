"""Training the rows of new tokens, on the model's own loss. Every other weight is frozen.

A pass through the model is dear, and all else is cheap beside it. So the work goes into making each step count:

- The new tokens start as likely as the text says that they are.
- One true token says little about thousands of rows. So a causal model's target is mixed with what a bigram model of
  the whole text expects there. The bigrams' share is their weight in the best mixture with the model, and so it
  falls as the model overtakes them.
- A model's hidden states lie almost in a line, so a plain step either overshoots along it or crawls across it. Steps
  are scaled by the covariance of the gradients, as in Shampoo (arXiv 1802.09568), and by each row's own history.
- New tokens would draw probability in text that has none. The hidden states of such text do not depend on the new
  rows, so they are worked out once, and every step pays for the probability that it draws there.
- Few of the old tokens are ever likely in the new text. The others enter the softmax through a sample.
"""

import logging
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors
import safetensors.torch
import torch
import torch.nn.functional as F
from tqdm import tqdm

from mergelab.adapting.bigrams import Bigrams
from mergelab.adapting.network import SCORED_AT_ONCE, UNSCORED, CausalNetwork, Example, Network, in_batches
from mergelab.adapting.options import AdaptOptions
from mergelab.adapting.results import Training
from mergelab.adapting.texts import Excerpt
from mergelab.errors import InputError
from mergelab.files import atomic

log = logging.getLogger(__name__)

STEP_SIZE = 0.55  # of a row's first step, beside the spread of the old rows
BIAS_STEP_SIZE = 0.2  # in nats
WHITENING = 0.75  # the power of the gradients' covariance that a step is divided by
COVARIANCE_DECAY, ROW_DECAY = 0.95, 0.99
STEPS_PER_BASIS = 4  # for each 1,000 columns
FALLING_SHARE = 2 / 3  # of the steps, over which their size falls to zero
FEWEST_BATCH_TOKENS, MOST_BATCH_TOKENS, STEPS_WANTED = 192, 4096, 2000
CALIBRATION_BATCHES = 3
MOST_BIGRAM_SHARE, BIGRAM_SHARE_DECAY = 0.9, 0.9
SERVED_WEIGHT = 4  # of a position in served text, beside one in the new text
SERVED_PER_STEP = 512  # positions
SAMPLED_SHARE = 1 / 32  # of the unlikely old tokens
LIKELY = 1e-4  # an old token with this mean probability is in every softmax


class Checkpoint(NamedTuple):
    """Where training keeps its state, and how often."""

    file: Path
    seconds: float
    run: str = ""  # a digest of what is being trained. The state of another run is not resumed


class Batch(NamedTuple):
    examples: Sequence[Example]
    bigrams: Bigrams | None  # of the text that the examples are from


class Rows:
    """The new tokens' rows of one weight, in float32, and their optimiser."""

    def __init__(self, weight: torch.Tensor, ids: torch.Tensor) -> None:
        self.weight, self.ids = weight, ids
        self.values = weight.detach()[ids].float().requires_grad_()
        self.history = torch.zeros(len(ids), device=ids.device)
        if weight.ndim == 2:
            self.step_size = STEP_SIZE * float(weight.detach()[:: len(weight) // 4096 + 1].float().std(0).mean())
            self.covariance, self.basis = torch.zeros(2, weight.shape[1], weight.shape[1], device=ids.device)
            self.variances = torch.ones(weight.shape[1], device=ids.device)

    def state(self) -> dict[str, torch.Tensor]:
        names = ["values", "history", *(["covariance", "basis", "variances"] if self.weight.ndim == 2 else [])]
        return {name: getattr(self, name).detach() for name in names}

    @torch.no_grad()
    def put_into_model(self) -> None:
        self.weight[self.ids] = self.values.to(self.weight.dtype)

    def _gradient(self) -> torch.Tensor:
        """The head's comes through `values`, and the embeddings' through the model's own weight."""
        gradient = torch.zeros_like(self.values) if self.values.grad is None else self.values.grad
        if self.weight.grad is not None:
            gradient += self.weight.grad.index_select(0, self.ids).to_dense()
        self.values.grad = self.weight.grad = None
        if not gradient.isfinite().all():
            raise InputError("the model's loss is not finite. Check that the model works on this device.")
        return gradient

    def _scale_of_rows(self, squares: torch.Tensor) -> torch.Tensor:
        """A row that has had hardly any gradient must not take a full step on the little that it has."""
        self.history.mul_(ROW_DECAY).add_(squares)
        return (self.history + 0.1 * self.history.mean() + 1e-30).rsqrt()

    def _find_basis(self) -> None:
        variances, basis = torch.linalg.eigh(self.covariance.cpu())
        variances = variances.clamp(min=0) + 0.1 * variances.median().abs() + 1e-4 * variances.mean() + 1e-30
        self.variances.copy_(variances / variances.median())
        self.basis.copy_(basis)

    @torch.no_grad()
    def step(self, number: int, share: float) -> None:
        gradient = self._gradient()
        if gradient.ndim == 1:
            self.values -= share * BIAS_STEP_SIZE * gradient * self._scale_of_rows(gradient.square())
        else:
            self.covariance.addmm_(gradient.T, gradient, beta=COVARIANCE_DECAY)
            if number < STEPS_PER_BASIS or number % (STEPS_PER_BASIS * (1 + len(self.basis) // 1000)) == 0:
                self._find_basis()
            turned = gradient @ self.basis
            scale = self._scale_of_rows((turned.square() / self.variances).mean(1))
            self.values -= share * self.step_size * (turned * scale[:, None] / self.variances**WHITENING) @ self.basis.T
        self.put_into_model()


class Trainer:
    def __init__(self, network: Network, new_ids: Sequence[int]) -> None:
        self.network, self.ids = network, torch.tensor(new_ids, device=network.device)
        embeddings, head = network.embeddings, network.head
        embeddings.sparse = True
        self.inputs = Rows(embeddings.weight.requires_grad_(), self.ids)
        self.outputs = self.inputs if head.weight is embeddings.weight else Rows(head.weight, self.ids)
        self.biases = None if head.bias is None else Rows(head.bias, self.ids)
        self.all_rows = list(dict.fromkeys(filter(None, [self.inputs, self.outputs, self.biases])))
        # The chance of each old token to be in a step's softmax.
        self.chances = torch.full([len(head.weight)], SAMPLED_SHARE, device=network.device)
        self.served_hidden = self.served_old = torch.empty(0)
        self.bigram_shares = torch.full([2], MOST_BIGRAM_SHARE)  # after an old token, and after a new one

    def _new_logits(self, hidden: torch.Tensor) -> torch.Tensor:
        return self.network.logits(hidden, self.outputs.values, self.biases and self.biases.values)

    @torch.no_grad()
    def _old_logits(self, hidden: torch.Tensor) -> torch.Tensor:
        return self.network.all_logits(hidden).index_fill_(1, self.ids, -torch.inf)

    @torch.no_grad()
    def protect(self, examples: Sequence[Example]) -> None:
        """Keep the hidden states of text without new tokens, and the old tokens' part of the softmax there."""
        batches = ([examples[number] for number in batch] for batch in in_batches(examples, SCORED_AT_ONCE))
        if states := [self.network.hidden_states(batch)[0] for batch in batches]:
            self.served_hidden = torch.cat(states)
            self.served_old = torch.cat([self._old_logits(hidden).logsumexp(1) for hidden in states])

    @torch.no_grad()
    def calibrate(self, batches: Sequence[Batch], counts: torch.Tensor) -> None:
        """Find the likely old tokens, and make the new ones as likely as their `counts` say, on average."""
        hidden = torch.cat([self.network.hidden_states(batch.examples)[0] for batch in batches])[
            :SCORED_AT_ONCE
        ].float()
        old = self._old_logits(hidden)
        self.chances = (old.softmax(1).mean(0) / LIKELY).clamp(SAMPLED_SHARE, 1)
        old_count = counts.sum() - counts[self.ids].sum()
        wanted = ((counts[self.ids] + 1) / (old_count + 1)).log() + old.logsumexp(1).mean()
        # A direction on which all hidden states have about the same length serves as a bias.
        moments = (hidden.T @ hidden / len(hidden)).cpu()
        damped = moments + moments.diag().mean() * torch.eye(len(moments))
        direction = torch.linalg.solve(damped, hidden.mean(0).cpu()).to(hidden.device)
        direction /= direction @ hidden.mean(0)
        slope = self.network.logits(hidden, direction[None], None).mean()
        self.outputs.values += (wanted - self._new_logits(hidden).mean(0))[:, None] * direction / slope
        self.outputs.put_into_model()

    def _log_probabilities(
        self, hidden: torch.Tensor, needed: torch.Tensor, random: np.random.Generator
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Of some tokens, which are returned too. A sampled old token counts for all that it stands for."""
        head = self.network.head
        chances = self.chances.index_fill(0, needed, 1).index_fill_(0, self.ids, 0)
        old = (torch.tensor(random.random(len(chances), np.float32), device=chances.device) < chances).nonzero()[:, 0]
        biases = None if head.bias is None else head.bias[old]
        old_logits = self.network.logits(hidden, head.weight.detach()[old], biases) - chances[old].log()
        return torch.cat([old_logits, self._new_logits(hidden)], 1).log_softmax(1), torch.cat([old, self.ids])

    def _bigram_shares(self, before: np.ndarray, by_bigrams: np.ndarray, by_model: torch.Tensor) -> torch.Tensor:
        """For each position. A step of expectation maximisation moves them toward the best mixture's."""
        is_new = torch.isin(torch.tensor(before), self.ids.cpu()).long()
        shares = self.bigram_shares[is_new]
        explained = shares * torch.tensor(by_bigrams, dtype=torch.float32)
        explained /= explained + (1 - shares) * by_model.cpu() + 1e-30
        best = self.bigram_shares.scatter_reduce(0, is_new, explained, "mean", include_self=False)
        self.bigram_shares.lerp_(best, 1 - BIGRAM_SHARE_DECAY).clamp_(0.01, MOST_BIGRAM_SHARE)
        return shares.to(by_model.device)

    def _text_losses(self, batch: Batch, random: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
        """At each scored position: the loss to train on, and the model's own."""
        hidden, targets = self.network.hidden_states(batch.examples)
        needed, bigrams = targets, batch.bigrams
        if bigrams:
            before, after = map(np.concatenate, zip(*batch.examples, strict=True))
            needed = torch.tensor(bigrams.followers(before), dtype=torch.long, device=targets.device)
        logs, candidates = self._log_probabilities(hidden, needed, random)
        own = -logs[targets[:, None] == candidates]
        if not bigrams:
            return own, own
        expected = torch.tensor(bigrams.probabilities(before, candidates.cpu().numpy()), dtype=torch.float32)
        shares = self._bigram_shares(before, bigrams.left_out(before, after), (-own.detach()).exp())
        return own.lerp(-(expected.to(logs.device) * logs).sum(1), shares), own

    def _served_loss(self, random: np.random.Generator) -> torch.Tensor:
        """By how much the new tokens raise the loss of served text."""
        drawn = torch.tensor(random.permutation(len(self.served_hidden))[:SERVED_PER_STEP])
        return F.softplus(self._new_logits(self.served_hidden[drawn]).logsumexp(1) - self.served_old[drawn]).mean()

    def step(self, batch: Batch, number: int, steps: int, random: np.random.Generator) -> float:
        """Return the model's own mean loss."""
        losses, own = self._text_losses(batch, random)
        served = self._served_loss(random) if len(self.served_hidden) else 0
        (losses + SERVED_WEIGHT * served).sum().backward()
        for rows in self.all_rows:
            rows.step(number, min((1 - number / steps) / FALLING_SHARE, 1))
        return own.mean().item()

    def _state(self) -> dict[str, torch.Tensor]:
        state = {f"{n}.{name}": each for n, rows in enumerate(self.all_rows) for name, each in rows.state().items()}
        return state | {"bigram_shares": self.bigram_shares}

    def save(self, checkpoint: Checkpoint, steps_done: int) -> None:
        state = {name: tensor.cpu().clone() for name, tensor in self._state().items()}
        with atomic(checkpoint.file) as partial:
            safetensors.torch.save_file(state, partial, {"run": checkpoint.run, "steps": str(steps_done)})

    def resume(self, checkpoint: Checkpoint) -> int:
        """Take up this run's state, if there is one. Return the steps that are done."""
        if not checkpoint.file.is_file():
            return 0
        with safetensors.safe_open(checkpoint.file, "pt") as saved:
            if saved.metadata()["run"] != checkpoint.run:
                return 0
            for name, tensor in self._state().items():
                tensor.copy_(saved.get_tensor(name))
            for rows in self.all_rows:
                rows.put_into_model()
            log.info("resumed after step %s", saved.metadata()["steps"])
            return int(saved.metadata()["steps"])


def _passes(
    network: Network, excerpts: Sequence[Excerpt], first: list[Example], tokens: int, random: np.random.Generator
) -> Iterator[list[Example]]:
    """The examples of each pass over the text, until they hold `tokens`. A masked model's differ each time."""
    examples = first
    while tokens > (size := sum(len(example.inputs) for example in examples)):
        yield examples
        tokens, examples = tokens - size, network.examples(excerpts, random, is_plain=True)
    ends = np.cumsum([len(example.inputs) for example in examples])
    yield examples[: np.searchsorted(ends, tokens) + 1]


def _shuffled_batches(
    texts: Sequence[tuple[Sequence[Example], Bigrams | None]], tokens: int, random: np.random.Generator
) -> list[Batch]:
    batches = [
        Batch([examples[number] for number in numbers], bigrams)
        for examples, bigrams in texts
        for numbers in in_batches(examples, tokens)
    ]
    return [batches[number] for number in random.permutation(len(batches))]


def train_rows(
    network: Network,
    new_ids: Sequence[int],
    excerpts: Sequence[Excerpt],
    served: Sequence[Excerpt],
    options: AdaptOptions,
    checkpoint: Checkpoint | None,
) -> Training:
    """Train the rows of `new_ids` in the network. The excerpts are in a random order, and need not all be read."""
    random, vocab_size = np.random.default_rng(options.seed), len(network.head.weight)
    examples = network.examples(excerpts, random, is_plain=True)
    if not any(np.isin(example, new_ids).any() for example in examples):
        raise InputError("none of the new tokens is in the text, so it cannot train them. Give text that has them.")
    targets = np.concatenate([example.targets for example in examples])
    counts = np.bincount(targets[targets != UNSCORED], minlength=vocab_size)
    bigrams = Bigrams(examples, vocab_size) if isinstance(network, CausalNetwork) else None
    tokens = options.tokens_for(len(new_ids), text_tokens=len(targets))
    passes = list(_passes(network, excerpts, examples, tokens, random))

    # Served text that the new tokenizer cuts in another way has to be learned again, like the new text.
    recut: list[Example] = []
    untouched: list[Example] = []
    for example in network.examples(served, random, is_plain=False):
        (recut if np.isin(example, new_ids).any() else untouched).append(example)
    batch_tokens = int(np.clip(tokens // STEPS_WANTED, FEWEST_BATCH_TOKENS, MOST_BATCH_TOKENS))
    batches = [
        batch for each in passes for batch in _shuffled_batches([(each, bigrams), (recut, None)], batch_tokens, random)
    ]

    trainer = Trainer(network, new_ids)
    trainer.protect(untouched)
    trainer.calibrate(batches[:CALIBRATION_BATCHES], torch.tensor(counts, device=network.device))
    done, saved_at = trainer.resume(checkpoint) if checkpoint else 0, time.monotonic()
    for number in tqdm(range(done, len(batches)), "training", unit="step", leave=False, disable=None):
        loss = trainer.step(batches[number], number, len(batches), np.random.default_rng([options.seed, number]))
        if number % 20 == 0:
            log.info("step %d of %d: %.3f nats a token", number + 1, len(batches), loss)
        if checkpoint and time.monotonic() - saved_at >= checkpoint.seconds:
            trainer.save(checkpoint, number + 1)
            saved_at = time.monotonic()
    read = np.concatenate([example for each in passes for example in each], axis=1)
    return Training(
        tokens=read.shape[1],
        passes=read.shape[1] / len(targets),
        unseen_tokens=len(np.setdiff1d(new_ids, read)),
        device="cpu" if network.device.type == "cpu" else "gpu",
    )
