from mergelab.counting.dictionary import Dictionary
from mergelab.counting.spelling import write_dict_txt
from mergelab.jobs import job

with job(snakemake):
    write_dict_txt(Dictionary.load(snakemake.input.dictionary).to_counts(), snakemake.output.text)
