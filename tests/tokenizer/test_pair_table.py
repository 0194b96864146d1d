import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mergelab.kernels.calling import kernel
from mergelab.tokenizer.pair_table import FILLED, MIX, NO_RANK, finish_look_up, merge_table, start_look_up


@kernel
def look_up(pairs, left, right) -> tuple[int, int]:
    key, slot = start_look_up(pairs, left, right)
    return finish_look_up(pairs, key, slot)


def assert_like_a_dict(merges, others):
    table = merge_table(np.array(merges, np.int32).reshape(-1, 3))
    expected = {(left, right): (rank, made) for rank, (left, right, made) in enumerate(merges)}
    for pair in [*expected, *others]:
        assert look_up(table, *pair) == expected.get(pair, (NO_RANK, 0))
    return table


ids = st.integers(0, 8) | st.integers(0, 16_000_000)


@given(st.lists(st.tuples(ids, ids, ids), max_size=300), st.lists(st.tuples(ids | st.just(-1), ids | st.just(-1))))
def test_the_table_holds_the_last_merge_of_each_pair_and_no_other(merges, others):
    assert_like_a_dict(merges, others)


def test_pairs_that_all_fall_in_one_bucket_are_hashed_anew():
    rights = [right for right in range(100_000) if (FILLED | right) * int(MIX[0]) % 2**64 < 2**56][:200]
    table = assert_like_a_dict([(0, right, 1) for right in rights], [(1, right) for right in rights])
    assert len(rights) == 200
    assert table.multiplier != MIX[0]
