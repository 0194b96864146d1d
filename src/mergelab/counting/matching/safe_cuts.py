"""Where text can be cut, so that its two sides give the same pre-tokens apart as together.

That lets threads, blocks and shards work alone. A cut between the characters `a` and `b` is safe, whatever is around
them, if all of these hold:

1. No way through the pattern, look-aheads included, takes `a` and then `b`. To every match that reaches the cut, `b` is
   then like the end of the text.
2. No look-behind takes `a`. To every match after the cut, `a` is then like the start of the text.
3. Unmatched text cannot run across the cut, since the pattern is sure to match at `b`, or sure to take `a`.

Under Llama 3's pattern a letter and a space pass. A full stop and a newline do not, since it keeps `.\\n` whole.
"""

from typing import NamedTuple

import numpy as np

from mergelab.counting.matching.character_sets import CharacterSet
from mergelab.counting.matching.program import CharacterClasses
from mergelab.counting.matching.tree import Atomic, Choice, Look, Node, Repeat, Series, lengths, sets_in


class Reach(NamedTuple):
    """What is known of a part of a pattern. Each array has a boolean for each class of characters."""

    first: np.ndarray  # it may look at such a character first
    last: np.ndarray  # it may take such a character last
    sure: np.ndarray  # it is sure to match before such a character
    passes: np.ndarray  # before such a character, it is sure to have a way of matching no text


class PatternAnalysis:
    def __init__(self, tree: Node, classes: CharacterClasses) -> None:
        self.classes = classes
        self.nothing = np.zeros(classes.count, bool)
        self.follows = np.zeros((classes.count, classes.count), bool)  # some way takes the one, and then the other
        self.looked_back_at = self.nothing.copy()
        self.sure_to_match = self._reach(tree).sure
        self.sure_to_take = self.sure_to_match & (lengths(tree)[0] > 0)

    def safe_cuts(self) -> np.ndarray:
        """Whether a cut is safe, by the class before it and the class after it."""
        has_boundary = self.sure_to_take[:, None] | self.sure_to_match[None, :]
        return has_boundary & ~self.follows & ~self.looked_back_at[:, None]

    def _reach(self, node: Node) -> Reach:
        nothing = self.nothing
        match node:
            case CharacterSet():
                members = self.classes.within[node]
                return Reach(members, members, members, nothing)
            case Series(parts):
                return self._series(parts)
            case Choice(options):
                return Reach(*np.any([self._reach(option) for option in options], axis=0))
            case Repeat(body, least, most):
                reach = self._reach(body)
                if most > 1:
                    self.follows[reach.last] |= reach.first
                if least == 0:
                    return reach._replace(sure=~nothing, passes=~nothing)
                return reach if least == 1 else reach._replace(sure=nothing)
            case Atomic(body):
                reach = self._reach(body)
                return reach._replace(passes=reach.passes & ~reach.first)
            case Look(body, is_behind=True):
                self.looked_back_at |= np.any([self.classes.within[members] for members in sets_in(body)], axis=0)
                return Reach(nothing, nothing, nothing, nothing)
        return Reach(self._reach(node.body).first, nothing, nothing, nothing)  # a look-ahead

    def _series(self, parts: tuple[Node, ...]) -> Reach:
        first, last, sure, passes = self.nothing, self.nothing, ~self.nothing, ~self.nothing
        may_be_empty = True
        for part in parts:
            reach = self._reach(part)
            part_may_be_empty = lengths(part)[0] == 0
            self.follows[last] |= reach.first
            first = first | (reach.first & may_be_empty)
            last = reach.last | (last & part_may_be_empty)
            # Either this part matches wherever those before it end, or they step aside and it matches here.
            sure = (sure & reach.sure.all()) | (passes & reach.sure)
            passes = passes & reach.passes
            may_be_empty = may_be_empty and part_may_be_empty
        return Reach(first, last, sure, passes)
