"""The lattice of candidate pieces that `fewest` and `unigram` share. Start at `lattice.py`."""
