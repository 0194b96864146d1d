"""mergelab's transformer in eager PyTorch, for language_model.py. It answers each line of stdin with one of JSON."""

import json
import sys
import time

import numpy as np
import torch
from torch.nn import functional

request = json.loads(sys.argv[1])
torch.set_num_threads(request["threads"])
settings, stored = request["settings"], np.load(request["arrays"])
weights = {name[2:]: torch.tensor(stored[name], requires_grad=True) for name in stored if name.startswith("w/")}
size = settings["width"] // settings["heads"]
angles = torch.outer(torch.arange(settings["context"]), 10_000 ** (-torch.arange(0, size, 2) / size))
COS, SIN = angles.cos(), angles.sin()


def norm(x):
    return functional.rms_norm(x, x.shape[-1:], eps=1e-6)


def logits(tokens):
    """Plain causal attention, which is PyTorch's fastest: it is spared mergelab's masks between documents."""
    rows, slots = tokens.shape
    cos, sin = COS[:slots], SIN[:slots]

    def rotated(x):
        first, second = x.chunk(2, dim=-1)
        return torch.cat([first * cos - second * sin, first * sin + second * cos], dim=-1)

    x = functional.embedding(tokens, weights["embedding"])
    for layer in range(settings["layers"]):
        normed = norm(x)
        query, key, value = (
            (normed @ weights[f"{layer}.{name}"]).view(rows, slots, -1, size).transpose(1, 2)
            for name in ("query", "key", "value")
        )
        attended = functional.scaled_dot_product_attention(rotated(query), rotated(key), value, is_causal=True)
        x = x + attended.transpose(1, 2).reshape(x.shape) @ weights[f"{layer}.mix"]
        x = x + (norm(x) @ weights[f"{layer}.up"]).relu().square() @ weights[f"{layer}.down"]
    return (norm(x) * weights["gain"]) @ weights["embedding"].T


def training():
    groups = [
        {"params": [weight for weight in weights.values() if weight.ndim == ndim], "weight_decay": decay}
        for ndim, decay in [(2, settings["weight_decay"]), (1, 0)]
    ]
    optimizer = torch.optim.AdamW(groups, settings["learning_rate"], (0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: request["rates"][step])
    for inputs, targets in zip(*(torch.tensor(stored[name]).long() for name in ("inputs", "targets")), strict=True):
        losses = []
        for rows, wanted in zip(inputs, targets, strict=True):
            loss = functional.cross_entropy(logits(rows).flatten(0, 1), wanted.flatten())
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
            optimizer.step()
            schedule.step()
            losses.append(loss.item())
        yield losses


@torch.inference_mode()
def rerank(cases):
    """The summed log probability of each sequence, from one padded batch for each case."""
    sums = []
    for case in cases:
        tokens = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, case)), batch_first=True)
        scores = logits(tokens[:, :-1]).log_softmax(-1).gather(-1, tokens[:, 1:, None])[..., 0]
        sums += [row[: len(ids) - 1].sum().item() for row, ids in zip(scores, case, strict=True)]
    return sums


if "rates" in request:
    rounds = training()
else:
    cases = json.loads(stored["cases"].tobytes())
    rounds = iter(lambda: rerank(cases), None)
for _ in sys.stdin:
    started = time.perf_counter()
    values = next(rounds)
    print(json.dumps([time.perf_counter() - started, values]), flush=True)
