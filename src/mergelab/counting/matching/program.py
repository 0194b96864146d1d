"""Compiling a pattern's tree into the steps that the scanner follows.

Characters that no set of the pattern tells apart form a class, so a step tests a character with one look-up. A second
table says, for each step and each class of the next character, where the scanner will end up. So it goes straight to
the option of a choice that can match, and seldom has to come back.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mergelab.counting.matching.character_sets import CODE_POINTS, CharacterSet
from mergelab.counting.matching.tree import UNBOUNDED, Atomic, Choice, Look, Node, Repeat, Series, lengths, options_of
from mergelab.errors import InputError
from mergelab.limits import MAX_PATTERN_STEPS

FAIL = 0  # go back to the last saved way. It is also the number of the first step, which does that
MATCH = 1
RUN = 2  # take from `least` to `most` characters of a set, and save the way of taking fewer
HOLD = 3  # the same, but never give any back
BRANCH = 4  # go on, and save the way through `target`
JUMP = 5  # go to `target`
OPEN = 6  # start a group that is tried apart. If it fails, go to `target`
CLOSE = 7  # the group has matched: forget the ways saved in it
REWIND = 8  # the same, and return to where it started
BACK = 9  # move `least` characters back
PEEK = 10  # go on if the next character is in a set, or with `least` 0 if it is not
FIRST_STEP = 1
STEP = np.dtype([("action", "u4"), ("target", "u4"), ("least", "u4"), ("most", "u4")])


class CharacterClasses:
    """The classes that some sets divide the characters into. One more, the last, stands for the end of the text."""

    def __init__(self, sets: Iterable[CharacterSet]) -> None:
        distinct = list(dict.fromkeys(sets))
        starts = np.array(sorted({0}.union(*(members.edges for members in distinct)) - {CODE_POINTS}))
        inside = np.array([np.searchsorted(members.edges, starts, "right") % 2 for members in distinct], bool)
        numbers: dict[bytes, int] = {}
        signatures = np.packbits(inside, axis=0).T.copy()
        class_at_start = [numbers.setdefault(signature.tobytes(), len(numbers)) for signature in signatures]
        self.count = len(numbers) + 1
        self.by_code_point = np.repeat(np.array(class_at_start, np.uint16), np.diff(starts, append=CODE_POINTS))
        table = np.zeros((len(distinct), self.count), bool)
        table[:, class_at_start] = inside
        self.within = dict(zip(distinct, table, strict=True))  # for each set, which classes are in it


class Program(NamedTuple):
    classes: np.ndarray  # by code point
    steps: np.ndarray
    accepts: np.ndarray  # by step and class: whether the step's set holds it
    leads_to: np.ndarray  # by step and class of the next character: the first step from there that has work to do


class _Assembler:
    def __init__(self) -> None:
        self.steps = np.zeros(MAX_PATTERN_STEPS, STEP)
        self.size = FIRST_STEP
        self.sets: dict[int, CharacterSet] = {}  # by step

    def emit(self, action: int, target: int = FAIL, least: int = 0, most: int = 0) -> int:
        """Add a step, and return its number."""
        if self.size == len(self.steps):
            raise InputError(f"the pattern has over {MAX_PATTERN_STEPS:,} steps. Shorten it, or lower its counts.")
        self.steps[self.size] = action, target, least, most
        self.size += 1
        return self.size - 1

    def point_here(self, *steps: int) -> None:
        self.steps["target"][list(steps)] = self.size

    def add(self, node: Node) -> None:
        match node:
            case CharacterSet():
                self.sets[self.emit(HOLD, least=1, most=1)] = node
            case Repeat(CharacterSet() as members, least, most, is_lazy=False):
                self.sets[self.emit(RUN, least=least, most=most)] = members
            case Atomic(Repeat(CharacterSet() as members, least, most, is_lazy=False)):
                self.sets[self.emit(HOLD, least=least, most=most)] = members
            case Series(parts):
                for part in parts:
                    self.add(part)
            case Choice(options):
                self.add_choice(options, is_behind=False)
            case Repeat():
                self.add_repeat(node)
            case Atomic(body):
                self.emit(OPEN)
                self.add(body)
                self.emit(CLOSE)
            case Look(CharacterSet() as members, is_behind=False):
                self.sets[self.emit(PEEK, least=int(not node.is_negative))] = members
            case Look(body, is_behind, is_negative):
                opening = self.emit(OPEN)
                self.add_choice(options_of(body), is_behind)
                self.emit(REWIND)
                if is_negative:
                    self.emit(FAIL)
                    self.point_here(opening)

    def add_choice(self, options: tuple[Node, ...], is_behind: bool) -> None:
        exits = []
        for option in options:
            branch = self.emit(BRANCH)
            if is_behind:
                self.emit(BACK, least=lengths(option)[0])
            self.add(option)
            exits.append(self.emit(JUMP))
            self.point_here(branch)
        self.emit(FAIL)
        self.point_here(*exits)

    def add_repeat(self, repeat: Repeat) -> None:
        for _ in range(repeat.least):
            self.add(repeat.body)
        loop, exits = self.size, []
        for _ in range(1 if repeat.most == UNBOUNDED else repeat.most - repeat.least):
            branch = self.emit(BRANCH)
            if repeat.is_lazy:
                exits.append(self.emit(JUMP))
                self.point_here(branch)
            else:
                exits.append(branch)
            self.add(repeat.body)
        if repeat.most == UNBOUNDED:
            self.emit(JUMP, loop)
        self.point_here(*exits)


def _shortcuts(steps: np.ndarray, accepts: np.ndarray) -> np.ndarray:
    """Program.leads_to. Jumps go back only in loops, so a second pass from the end settles those."""
    leads_to = np.repeat(np.arange(len(steps), dtype=np.uint16)[:, None], accepts.shape[1], axis=1)
    backwards = list(enumerate(steps.tolist()))[::-1]
    for step, (action, target, least, _) in 2 * backwards:
        if action == FAIL:
            leads_to[step] = FAIL
        elif action == JUMP:
            leads_to[step] = leads_to[target]
        elif action == PEEK:
            leads_to[step] = np.where(accepts[step] == least, leads_to[step + 1], FAIL)
        elif action in (RUN, HOLD):
            leads_to[step] = np.where(accepts[step], step, FAIL if least else leads_to[step + 1])
        elif action == BRANCH:
            first, second = leads_to[step + 1], leads_to[target]
            leads_to[step] = np.where(first == FAIL, second, np.where(second == FAIL, first, step))
    return leads_to


def compile_program(tree: Node, classes: CharacterClasses) -> Program:
    assembler = _Assembler()
    assembler.add(tree)
    last_step = assembler.emit(MATCH)
    steps = assembler.steps[: assembler.size].copy()
    accepts = np.zeros((len(steps), classes.count), bool)
    for step, members in assembler.sets.items():
        accepts[step] = classes.within[members]
    leads_to = _shortcuts(steps, accepts)
    for step in np.flatnonzero(steps["action"] == RUN).tolist():
        then = leads_to[step + 1]
        if (then == last_step).all() or (then[accepts[step]] == FAIL).all():  # giving back is needless, or of no use
            steps["action"][step] = HOLD
    return Program(classes.by_code_point, steps, accepts, leads_to)
