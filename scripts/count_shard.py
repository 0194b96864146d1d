from mergelab.corpus.store import Corpus
from mergelab.counting.counter import count_documents
from mergelab.pipeline.jobs import job

with job(snakemake):
    wanted = snakemake.wildcards
    corpus = Corpus(snakemake.input.corpus, snakemake.input.split, wanted.part)
    pieces = corpus.pieces(int(wanted.shard), int(wanted.shards))
    count_documents(pieces, wanted.design, snakemake.threads).save(snakemake.output.dictionary)
