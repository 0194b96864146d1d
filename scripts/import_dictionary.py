from mergelab.counting.spelling import read_dict_txt
from mergelab.counting.word_counts import WordCounts
from mergelab.pipeline.jobs import job

with job(snakemake):
    (path,) = snakemake.params.files
    WordCounts.from_counts(read_dict_txt(path), "gpt2").save(snakemake.output.dictionary)
