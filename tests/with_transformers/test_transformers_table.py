import json
import runpy

from support import ROOT

from mergelab.tokenizer.formats import transformers_classes


def test_the_table_of_classes_is_what_transformers_says():
    table = runpy.run_path(str(ROOT / "tests/peers/transformers_table.py"))["table"]()
    assert json.loads(json.dumps(table)) == transformers_classes._table()
