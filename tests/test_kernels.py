import os
import subprocess
import sys

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support import run

from mergelab.kernels.calling import kernel
from mergelab.kernels.instructions import load_eight, lowest_bit, match_mask

COUNT = "import sys, mergelab; print(mergelab.count_texts('a b b').to_counts()[b' b'], 'numba' in sys.modules)"


def find(data, start, byte) -> tuple[int, int]:
    mask = match_mask(data, start, byte)
    return lowest_bit(mask) if mask else -1, np.int64(load_eight(data, start) >> np.uint64(1))


def total(arguments) -> int:
    (matrix, is_negated), result = arguments, 0
    for row in range(matrix.shape[0]):
        result += (row + 1) * matrix[row, -1]
    return -result if is_negated else result


compiled_find, compiled_total = kernel(find), kernel(total)


@given(st.binary(min_size=80, max_size=80), st.integers(0, 16), st.integers(0, 79))
def test_instructions_equal_their_definitions(raw, start, place):
    arguments = np.frombuffer(raw, np.uint8), start, raw[place]
    assert compiled_find(*arguments) == find(*arguments)


def test_each_layout_and_type_of_array_is_passed_rightly():
    matrix = np.arange(24).reshape(4, 6)
    for view in (matrix, matrix.T, matrix[::-2, ::2], matrix.astype(np.int32)):
        for is_negated in (False, True):
            assert compiled_total((view, is_negated)) == total((view, is_negated))


def test_kernels_are_compiled_once_and_then_need_no_numba(tmp_path):
    options = {"env": {**os.environ, "MERGELAB_CACHE": str(tmp_path)}, "text": True, "stdout": subprocess.PIPE}
    racing = [subprocess.Popen([sys.executable, "-c", COUNT], **options) for _ in range(2)]
    assert [process.communicate()[0][0] for process in racing] == ["2", "2"]
    compiled = {file: file.stat().st_mtime_ns for file in tmp_path.rglob("*")}
    assert subprocess.run([sys.executable, "-c", COUNT], **options).stdout == "2 False\n"
    assert {file: file.stat().st_mtime_ns for file in tmp_path.rglob("*")} == compiled


def test_with_bounds_checks_a_stray_index_is_an_error(tmp_path):
    code = "from mergelab.counting.units import units_by_span; units_by_span(b'abc', [0, 9])"
    output = run([sys.executable, "-c", code], tmp_path, False, env={**os.environ, "NUMBA_BOUNDSCHECK": "1"})
    assert "went out of bounds" in output
