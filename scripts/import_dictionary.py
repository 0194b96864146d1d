from mergelab.counting.dictionary import Dictionary
from mergelab.counting.spelling import read_dict_txt
from mergelab.jobs import job

with job(snakemake):
    (path,) = snakemake.params.files
    Dictionary.from_counts(read_dict_txt(path), "gpt2").save(snakemake.output.dictionary)
