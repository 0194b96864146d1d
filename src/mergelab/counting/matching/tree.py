"""What a pattern says, as a tree. Its leaves are sets, each of which matches one character."""

from collections.abc import Iterator
from dataclasses import dataclass

from mergelab.counting.matching.character_sets import CharacterSet

UNBOUNDED = 1 << 31


@dataclass(frozen=True)
class Series:
    parts: tuple["Node", ...]


@dataclass(frozen=True)
class Choice:
    """The first option with which the rest of the pattern matches."""

    options: tuple["Node", ...]


@dataclass(frozen=True)
class Repeat:
    body: "Node"
    least: int
    most: int
    is_lazy: bool = False


@dataclass(frozen=True)
class Atomic:
    """Once the body has matched, no other way to match it is tried."""

    body: "Node"


@dataclass(frozen=True)
class Look:
    """Tests the text after a position, or before it, and takes none."""

    body: "Node"
    is_behind: bool
    is_negative: bool


Node = CharacterSet | Series | Choice | Repeat | Atomic | Look


def descendants(node: Node) -> Iterator[Node]:
    """The node, and all nodes below it."""
    yield node
    match node:
        case Series(children) | Choice(children):
            for child in children:
                yield from descendants(child)
        case Repeat(body) | Atomic(body) | Look(body):
            yield from descendants(body)


def sets_in(node: Node) -> list[CharacterSet]:
    return [leaf for leaf in descendants(node) if isinstance(leaf, CharacterSet)]


def lengths(node: Node) -> tuple[int, int]:
    """The fewest and the most characters in a match."""
    match node:
        case CharacterSet():
            return 1, 1
        case Series(parts):
            each = list(map(lengths, parts))
            return sum(fewest for fewest, _ in each), sum(most for _, most in each)
        case Choice(options):
            each = list(map(lengths, options))
            return min(fewest for fewest, _ in each), max(most for _, most in each)
        case Repeat(body, least, most):
            body_fewest, body_most = lengths(body)
            return least * body_fewest, most * body_most
        case Atomic(body):
            return lengths(body)
    return 0, 0


def options_of(node: Node) -> tuple[Node, ...]:
    return node.options if isinstance(node, Choice) else (node,)
