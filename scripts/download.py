from mergelab.corpus.downloads import download_to
from mergelab.corpus.settings import Download
from mergelab.pipeline.jobs import job

with job(snakemake):
    download_to(Download(**snakemake.params.settings), snakemake.output.file)
