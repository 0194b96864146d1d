from pathlib import Path

from mergelab.corpus.preparing import prepare_corpus
from mergelab.corpus.settings import Source
from mergelab.pipeline.jobs import job

with job(snakemake):
    prepare_corpus(
        snakemake.wildcards.corpus,
        [Source(**source) for source in snakemake.params.settings["sources"]],
        {Path(download).name: download for download in snakemake.input.downloads},
        snakemake.output.corpus,
        snakemake.output.summary,
    )
