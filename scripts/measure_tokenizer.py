from mergelab.files import write_json
from mergelab.pipeline.jobs import job
from mergelab.studies.fairness.measuring import measure_entry

with job(snakemake):
    given, settings = snakemake.input, snakemake.params.settings
    folders = {text: given[text] for text in settings["texts"]}
    write_json(snakemake.output.entry, measure_entry(settings["tokenizer"], given.fit, folders, settings))
