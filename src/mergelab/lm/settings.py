"""The `model` block of the `bias`, `compare` and `ime` sections."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from mergelab.settings import Positive, Seed, Settings

SHARD_TOKENS = 512
# For time requests. One of our cores does 66e9 operations a second, and an H100 420e12.
CORE_FLOPS = 15e9
GPU_FLOPS = 40e12
STEP_SECONDS = 0.02


class ModelSettings(Settings):
    """A decoder-only transformer and how it is trained."""

    layers: Positive = 2
    """The number of transformer blocks."""
    width: Positive = 128
    """The size of embeddings. Feed-forward layers are four times as wide."""
    heads: Positive = 2
    """The number of attention heads."""
    context: Annotated[int, Field(ge=2)] = 128
    """The most tokens that a prediction can depend on."""
    batch_size: Positive = 16
    """Rows of `context` tokens in one training step."""
    learning_rate: Annotated[float, Field(gt=0)] = 0.004
    """AdamW's peak rate. It rises over `warmup`, and then falls in a line to zero."""
    warmup: Annotated[float, Field(ge=0, lt=1)] = 0.05
    """The share of all steps over which the rate rises."""
    layer_rate: Annotated[float, Field(gt=0, le=1)] = 1
    """The share of `learning_rate` at which the layers learn. The embeddings learn at all of it."""
    weight_decay: Annotated[float, Field(ge=0)] = 0.1
    """AdamW's decay of matrices."""
    seed: Seed = 0
    """Seed of the first weights and of the order of the text."""
    device: Literal["auto", "cpu", "gpu"] = "auto"
    """`auto` takes a GPU where JAX finds one, and otherwise the CPU. Only `gpu` asks a cluster for one."""
    deterministic: bool = True
    """Whether training on a GPU gives the same weights every time. `false` is a little faster. The CPU always does."""
    checkpoint_seconds: Annotated[int, Field(ge=0)] = 60
    """How often training saves a checkpoint to resume from."""

    @property
    def shard_rows(self) -> int:
        """On the CPU a batch is cut into shards of this many rows, however many threads there are."""
        most = max(SHARD_TOKENS // self.context, 1)
        return max(rows for rows in range(1, most + 1) if self.batch_size % rows == 0)

    @property
    def threads(self) -> int:
        """The most threads that training can use."""
        return self.batch_size // self.shard_rows

    @property
    def identity(self) -> dict[str, Any]:
        """The settings on which the trained weights depend."""
        return self.model_dump(exclude={"checkpoint_seconds"})

    def with_context_of(self, context_bytes: int, text_tokens: int, text_bytes: int) -> Self:
        """With as many tokens of context as `context_bytes` take on average, in a text of that size."""
        return self.model_copy(update={"context": max(round(context_bytes * text_tokens / max(text_bytes, 1)), 2)})

    def parameters(self, vocab_size: int) -> int:
        return self.width * (vocab_size + 12 * self.layers * self.width + 1)

    def flops_per_token(self, vocab_size: int) -> int:
        """Of training: six for each parameter, and attention to half the context on average."""
        return 6 * (self.parameters(vocab_size) + self.layers * self.context * self.width)

    def memory_mb(self, vocab_size: int) -> int:
        """What a job needs of its node: JAX, copies of the weights, and on the CPU each thread's activations."""
        weights = self.parameters(vocab_size)
        if self.device == "gpu":
            return 4000 + 4 * 10 * weights // 2**20
        per_token = 3 * vocab_size + self.layers * (40 * self.width + 4 * self.heads * self.context)
        copies = 10 + 2 * self.threads  # the weights, two moments and a checkpoint of them; gradients that wait
        return 1000 + 4 * (copies * weights + self.batch_size * self.context * per_token) // 2**20

    def minutes(self, vocab_size: int, tokens: int) -> float:
        """A generous time for training on so many tokens. Where the device is `auto`, it is the CPU's."""
        steps = tokens / (self.batch_size * self.context)
        rate = GPU_FLOPS if self.device == "gpu" else CORE_FLOPS * self.threads
        return (steps * STEP_SECONDS + tokens * self.flops_per_token(vocab_size) / rate) / 60

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.width % (2 * self.heads):
            raise ValueError(f"width ({self.width}) must be a multiple of twice the number of heads ({self.heads})")
        return self
