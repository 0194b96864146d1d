import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import run

from mergelab.errors import InputError
from mergelab.kernels.cache import cached_bytes
from mergelab.kernels.calling import kernel
from mergelab.kernels.instructions import least_of_sixteen, load_eight, lowest_bit, match_mask

COUNT = "import sys, mergelab.counting.units as units; print(units.count_units(b'a b'), 'numba' in sys.modules)"


def find(data, start, byte) -> tuple[int, int]:
    mask = match_mask(data, start, byte)
    return lowest_bit(mask) if mask else -1, np.int64(load_eight(data, start) >> np.uint64(1))


def total(arguments) -> int:
    (matrix, is_negated), result = arguments, 0
    for row in range(matrix.shape[0]):
        result += (row + 1) * matrix[row, -1]
    return -result if is_negated else result


def least(numbers, start) -> int:
    return np.int64(least_of_sixteen(numbers, start))


compiled_find, compiled_total, compiled_least = kernel(find), kernel(total), kernel(least)


@given(st.binary(min_size=80, max_size=80), st.integers(0, 16), st.integers(0, 79))
def test_instructions_equal_their_definitions(raw, start, place):
    arguments = np.frombuffer(raw, np.uint8), start, raw[place]
    assert compiled_find(*arguments) == find(*arguments)
    numbers = np.frombuffer(raw, np.uint32)
    assert compiled_least(numbers, start // 4) == least(numbers, start // 4)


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


@pytest.mark.parametrize("damage", [lambda code: b"", lambda code: code[:-300], lambda code: code[:-9] + b"?" * 9])
def test_a_damaged_cache_file_is_made_again(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("MERGELAB_CACHE", str(tmp_path))
    arguments = np.ones((1, 1), np.int64), False
    assert kernel(total)(arguments) == 1
    [file] = (file for file in (tmp_path / "kernels").iterdir() if file.suffix != ".lock")
    damaged = damage(file.read_bytes())
    file.write_bytes(damaged)
    assert kernel(total)(arguments) == 1
    assert file.read_bytes() != damaged


def test_kernels_are_compiled_even_where_numba_is_told_not_to(tmp_path):
    environment = {**os.environ, "MERGELAB_CACHE": str(tmp_path), "NUMBA_DISABLE_JIT": "1"}
    assert run([sys.executable, "-c", COUNT], tmp_path, env=environment) == "2 True\n"


def test_a_cache_that_cannot_be_written_names_the_variable(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("MERGELAB_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(InputError, match="MERGELAB_CACHE"):
        cached_bytes(Path(__file__), "total", "", lambda: b"code")


def test_with_bounds_checks_a_stray_index_is_an_error(tmp_path):
    code = "from mergelab.counting.units import units_by_span; units_by_span(b'abc', [0, 9])"
    output = run([sys.executable, "-c", code], tmp_path, False, env={**os.environ, "NUMBA_BOUNDSCHECK": "1"})
    assert "went out of bounds" in output
