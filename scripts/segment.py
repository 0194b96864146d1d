from mergelab.counting.word_counts import WordCounts
from mergelab.files import write_json
from mergelab.pipeline.jobs import job
from mergelab.studies.window.morphology.segmenting import segment_dictionary

with job(snakemake):
    dictionary = WordCounts.load(snakemake.input.dictionary)
    summary = segment_dictionary(dictionary, snakemake.output.morphemes, **snakemake.params.settings)
    write_json(snakemake.output.summary, summary)
