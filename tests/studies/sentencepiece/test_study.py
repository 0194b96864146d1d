import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import cli, findings, jobs_run, made_up_text, snakemake


def transcripts(folder):
    rows = [
        {"audio": [0.5], "transcript": line, "language": lang, "topic": f"t{topic}"}
        for lang in ("en", "hi")
        for topic in range(10)
        for line in made_up_text(lang, topic).split("\n")
    ]
    pq.write_table(pa.Table.from_pylist(rows), folder / "speech.parquet")
    return rows


CONFIG = {
    "corpora": {"speech": [{"path": "speech.parquet", "columns": {"text": "transcript", "lang": "language"}}]},
    "sentencepiece": {"corpus": "speech", "model_type": "unigram", "vocab_size": 500, "weights": {"hi": 2}},
    "efficiency": {"corpus": "speech", "tokenizers": ["sentencepiece"]},
}
TEST_TOPICS = {"t9", "t6"}  # the last two of random.Random(0)'s shuffle


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("speech")
    rows = transcripts(folder)
    snakemake(folder, CONFIG)
    return folder, rows


def test_a_parquet_of_transcripts_is_trained_on_and_measured_apart(study):
    folder, rows = study
    model, table = findings(folder)["sentencepiece"], findings(folder)["efficiency"]["tokenizers"]["sentencepiece"]
    assert model["sentences"]["read_by_language"] == {"en": 120, "hi": 120}
    assert model["round_trip"]["lines"] == model["round_trip"]["exact"] == 80
    heldout = [row["transcript"] for row in rows if row["topic"] in TEST_TOPICS and row["language"] == "hi"]
    assert table["languages"]["hi"]["words"] == len(set(" ".join(heldout).split()))
    assert not table["on_training_text"]
    assert len(table["no_data"]) == 10
    assert jobs_run(snakemake(folder, None, "--dry-run")) == {}


def test_the_command_gives_the_table_of_the_study(study, tmp_path):
    folder, rows = study
    pq.write_table(pa.Table.from_pylist([row for row in rows if row["topic"] in TEST_TOPICS]), tmp_path / "a.parquet")
    columns = ["--text-column", "transcript", "--lang-column", "language"]
    printed = json.loads(cli(tmp_path, "evaluate", folder / "results/sentencepiece", "a.parquet", *columns, "--json"))
    table = findings(folder)["efficiency"]["tokenizers"]["sentencepiece"]
    for key in ("vocabulary_by_script", "languages", "ranking"):
        assert printed["efficiency"][key] == table[key]


def test_the_model_depends_on_neither_cores_nor_folder_nor_heldout_text(study, tmp_path):
    folder, rows = study
    changed = [{**row, "transcript": "zzz qqq"} if row["topic"] in TEST_TOPICS else row for row in rows]
    pq.write_table(pa.Table.from_pylist(changed), tmp_path / "speech.parquet")
    shutil.copy(folder / "config.yaml", tmp_path)
    snakemake(tmp_path, None, "results/sentencepiece/tokenizer.model", cores=1)
    for name in ("tokenizer.model", "tokenizer.vocab", "tokenizer.json", "tokenizer_config.json"):
        one, other = ((place / "results/sentencepiece" / name).read_bytes() for place in (folder, tmp_path))
        assert one == other


def test_one_plain_file_needs_no_split(tmp_path):
    (tmp_path / "text.txt").write_text(made_up_text("en", 0, 200))
    config = {
        "corpora": {"text": [{"path": "text.txt"}]},
        "sentencepiece": {"corpus": "text", "vocab_size": 400},
        "efficiency": {"corpus": "text"},
    }
    snakemake(tmp_path, config)
    model, efficiency = findings(tmp_path)["sentencepiece"], findings(tmp_path)["efficiency"]
    assert (model["sentences"]["read"], model["round_trip"]["exact"]) == (190, 10)
    assert (efficiency["part"], efficiency["languages"]) == ("test", ["und"])
    assert efficiency["tokenizers"]["sentencepiece"]["languages"]["und"]["words"] <= 120


def test_a_model_that_normalises_loses_its_tokenizer_json_and_the_report_says_why(study, tmp_path):
    folder, _ = study
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    settings = {**CONFIG["sentencepiece"], "normalization_rule_name": "nfkc"}
    snakemake(tmp_path, {"corpora": CONFIG["corpora"], "sentencepiece": settings})
    assert not (tmp_path / "results/sentencepiece/tokenizer.json").exists()
    assert findings(tmp_path)["sentencepiece"]["round_trip"]["same_ids_in_both_formats"] is None
    assert "It has no tokenizer.json, because the model normalises" in (tmp_path / "results/report.html").read_text()
