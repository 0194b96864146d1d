from mergelab.counting.spelling import write_dict_txt
from mergelab.counting.word_counts import WordCounts
from mergelab.pipeline.jobs import job

with job(snakemake):
    write_dict_txt(WordCounts.load(snakemake.input.dictionary).to_counts(), snakemake.output.text)
