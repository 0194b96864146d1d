import pytest

from mergelab.fingerprint import code_fingerprint, logic_fingerprint

SOURCE = '''
import numpy as np
LIMIT, OTHER = 1, 2
UNUSED = 3

def helper(x):
    """Adds."""
    return x + LIMIT  # why

def unused():
    return UNUSED

def job(x):
    return np.sum(helper(x))
'''


def fingerprint(folder, name, text):
    (folder / name).write_text(text)
    return code_fingerprint(folder / name, "job")


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("# why", "# another reason", False),
        ("Adds.", "Adds the limit.", False),
        ("x + LIMIT", "(x\n + LIMIT)", False),
        ("UNUSED = 3", "UNUSED = 4", False),
        ("return UNUSED", "return 0", False),
        ("1, 2", "5, 2", True),
        ("x + LIMIT", "x - LIMIT", True),
        ("import numpy as np", "import jax.numpy as np", True),
        ("UNUSED = 3", "np.seterr(all='raise')", True),
    ],
)
def test_a_fingerprint_follows_only_what_a_function_reaches(tmp_path, old, new, matters):
    before, after = fingerprint(tmp_path, "a.py", SOURCE), fingerprint(tmp_path, "b.py", SOURCE.replace(old, new))
    assert (before != after) == matters


def test_a_name_that_the_package_lacks_is_an_error():
    with pytest.raises(LookupError):
        logic_fingerprint("mergelab.files:no_such_function")


def test_a_fingerprint_follows_a_data_file_that_the_code_names(tmp_path):
    def with_table(folder, table):
        folder.mkdir()
        (folder / "table.json").write_text(table)
        return fingerprint(folder, "a.py", "def job():\n    return Path(__file__).with_name('table.json')")

    assert with_table(tmp_path / "a", "[1]") == with_table(tmp_path / "b", "[1]") != with_table(tmp_path / "c", "[2]")
