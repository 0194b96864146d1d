from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from mergelab.corpus.blocks import block_of
from mergelab.corpus.scanning import INVALID, first_invalid_byte, is_utf8, survey, with_unix_line_ends

EDGES = bytes.fromhex("00 7f 80 8f 90 9f a0 bf c0 c1 c2 df e0 e1 ed ee f0 f1 f4 f5")  # of Unicode's ranges of bytes


def test_utf8_is_checked_as_python_checks_it():
    sequences = [bytes(sequence) for length in (0, 1, 2, 3) for sequence in product(EDGES, repeat=length)]
    sequences += map(bytes, product(EDGES[-4:], EDGES, b"a\x80\xbf\xc2", b"a\x80\xbf\xc2"))
    for sequence in sequences:
        for data in (sequence, "é".encode() * 70 + sequence + b"a" * 70):  # at the edges, and in the vector loop
            assert bool(survey(*block_of([data])[:2])[0] & INVALID) != (first_invalid_byte(data) is None), data


def test_a_character_that_spans_two_documents_spoils_both():
    assert is_utf8(block_of([b"a", b"\xc3", b"", b"\xa9", b""])).tolist() == [True, False, True, False, True]


@given(st.lists(st.text("a\r\n", max_size=5).map(str.encode), max_size=5))
def test_line_ends_are_mended_in_each_document_apart(documents):
    wanted = [document.replace(b"\r\n", b"\n").replace(b"\r", b"\n") for document in documents]
    assert with_unix_line_ends(block_of(documents)).texts() == wanted
