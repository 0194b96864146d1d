from mergelab.counting.dictionary import Dictionary
from mergelab.counting.spelling import read_dict_txt
from mergelab.jobs import job

with job(snakemake):
    Dictionary.from_counts(read_dict_txt(snakemake.input.text), "gpt2").save(snakemake.output.dictionary)
