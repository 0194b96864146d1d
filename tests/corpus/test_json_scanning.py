"""The kernel for JSON lines against Python's own reading, on valid records and on damaged ones."""

import json
import random

from mergelab.corpus.readers.json_scanning import text_column

CHARACTERS = [*'ab "\\/\n\r\t\b\x00\x7féक日😀\uffff', "text", "x" * 70]
DAMAGE = [*'{}[]",:\\ \t\r\n\x01-+.0159eEu', "", "null", "tru", "NaN", "\\ud800", "\\udc00", "\\u00g9", '"text":']


def random_value(choose, depth=0):
    kind = choose.randrange(6 if depth < 3 else 4)
    if kind < 2:
        return "".join(choose.choices(CHARACTERS, k=choose.randrange(12)))
    if kind < 4:
        return choose.choice([None, True, False, 0, -12, 1.5, -2.5e-30, 1e40])
    values = [random_value(choose, depth + 1) for _ in range(choose.randrange(3))]
    return values if kind == 4 else dict(zip(choose.sample(["text", "a", "é"], len(values)), values, strict=True))


def random_line(choose):
    fields = [("text", "".join(choose.choices(CHARACTERS, k=choose.randrange(20))))]
    fields += [(key, random_value(choose)) for key in choose.sample(["id", "tex", "texts", ""], choose.randrange(4))]
    choose.shuffle(fields)
    separators = choose.choice([(",", ":"), (", ", ": "), (" \t, ", " : ")])
    return json.dumps(dict(fields), ensure_ascii=choose.random() < 0.5, separators=separators)


def read_plainly(chunk):
    return [json.loads(line)["text"].encode() for line in chunk.splitlines()]


def test_valid_records_are_read_as_python_reads_them():
    choose = random.Random(0)
    for _ in range(500):
        end = choose.choice(["\n", "\r\n"])
        chunk = (end.join(random_line(choose) for _ in range(3)) + choose.choice(["", end])).encode()
        assert text_column(chunk, "text").texts() == read_plainly(chunk)


def test_a_damaged_record_is_read_as_python_reads_it_or_not_at_all():
    choose, read = random.Random(1), 0
    for _ in range(6000):
        line = random_line(choose)
        place = choose.randrange(len(line) + 1)
        chunk = (line[:place] + choose.choice(DAMAGE) + line[place + choose.choice([0, 1, 1, 999]) :]).encode()
        if block := text_column(chunk, "text"):
            read += 1
            assert block.texts() == read_plainly(chunk)
    assert 1000 < read < 5000


def test_a_key_that_stands_twice_is_left_to_python():
    assert text_column(b'{"text": "a", "te\\u0078t": "b"}', "text") is None
