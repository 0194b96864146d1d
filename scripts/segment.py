from mergelab.counting.dictionary import Dictionary
from mergelab.files import write_json
from mergelab.jobs import job
from mergelab.morphology.segmenting import segment_dictionary

with job(snakemake):
    dictionary = Dictionary.load(snakemake.input.dictionary)
    summary = segment_dictionary(dictionary, snakemake.output.morphemes, **snakemake.params.settings)
    write_json(snakemake.output.summary, summary)
