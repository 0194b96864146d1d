"""The estimates and verdicts that stand in the findings of both studies."""

from mergelab.records import Record

NOT_HELD_OUT = "it is judged on training text"  # a reason in a verdict
MOST_NEVER_OCCURRING = 0.05  # of a valid window's tokens
LEAST_MEDIAN_OCCURRENCES = 10


class Interval(Record):
    """An estimate with its standard error and 95% interval. All are null where the data give none."""

    estimate: float | None = None
    stderr: float | None = None
    lower: float | None = None
    upper: float | None = None


class Line(Record):
    at_cutoff: float
    slope: float
    """Per 1,000 ids."""


class Jump(Interval):
    """The value just below the cutoff less the value just above it."""

    tokens: int
    lines: dict[str, Line] | None = None
    """The fitted line of each side."""


class WindowVerdict(Record):
    """Whether a text gives a window enough data for a regression discontinuity."""

    valid: bool
    reasons: list[str]
    """Why it is not valid."""
    never_occur: float
    median_occurrences: int
    length_jump_t: float | None
    occurrences_jump_t: float | None


class VerdictWithCutoffs(WindowVerdict):
    largest_supported_cutoff: int | None
    supported_cutoffs: list[int] | None = None
    """The cutoffs, of those tried, at which this tokenizer's window is valid."""
