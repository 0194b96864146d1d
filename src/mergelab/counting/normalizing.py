"""Unicode normalisation of many texts at once, outside Python's global lock."""

import numpy as np

from mergelab.counting.pretokens import padded


def normalize(text: np.ndarray, offsets: np.ndarray, form: str) -> tuple[np.ndarray, np.ndarray]:
    """The texts `text[offsets[i]:offsets[i + 1]]` in a normal form, padded, and their offsets."""
    import pyarrow as pa
    import pyarrow.compute as pc

    count = len(offsets) - 1
    texts = pa.Array.from_buffers(pa.large_string(), count, [None, pa.py_buffer(offsets), pa.py_buffer(text)])
    _, new_offsets, data = pc.utf8_normalize(texts, form).buffers()
    new_offsets = np.frombuffer(new_offsets, np.int64, count + 1)
    return padded(data[: new_offsets[-1]]), new_offsets
