"""The BPE trainer. Read `train` in tests/reference.py first: it makes the same merges in a dozen plain lines.

That version counts every pair afresh for every merge. This one keeps the counts up to date, and visits only the
positions where the merged pair occurs. In reading order:

    training.py     what callers use: plain, morphology-aligned and parity-aware training
    state.py        the arrays, and the invariant that makes them fast
    layout.py       word counts, set out as the first state
    loop.py         the loop: choose a pair, and merge it
    queue.py        choosing the heaviest pair
    merging.py      one merge

`replay.py` encodes word counts at every size at once, and `continuing.py` goes on merging from an existing model.
"""
