from mergelab.corpus.store import Corpus
from mergelab.files import read_json, write_json
from mergelab.metrics.efficiency import efficiency_findings
from mergelab.pipeline.jobs import job
from mergelab.studies.efficiency.settings import WordSettings
from mergelab.tokenizer.loading import load_tokenizer

with job(snakemake):
    given, settings = snakemake.input, snakemake.params.settings
    words, text = WordSettings(**settings["words"]), settings["text"]
    corpus = Corpus(given.corpus, given.split or None, text["part"] if given.split else None, words.languages)
    rows = ((lang, text.decode()) for lang, text in corpus.rows("lang"))
    tokenizers = ((name, load_tokenizer(path)) for name, path in settings["tokenizers"].items())
    findings = {**text, **efficiency_findings(tokenizers, rows, words, settings["on_training_text"])}
    if given.overlap:
        findings["heldout_overlap"] = read_json(given.overlap)
    write_json(snakemake.output.findings, findings)
