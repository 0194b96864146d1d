"""What every job of the pipeline does around its work."""

import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread
from typing import Any

from mergelab.errors import InputError
from mergelab.process import tune_process


def _end_with(parent: int) -> None:
    """A job that outlived a killed Snakemake would go on writing beside the next run."""
    while os.getppid() == parent:
        time.sleep(0.1)
    os._exit(1)


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Keep libraries to the job's threads, log to its log file, and end on bad input with a plain message."""
    tune_process(snakemake.threads)
    Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
    log = logging.getLogger("mergelab")
    handler = logging.FileHandler(snakemake.log[0], mode="w", encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.info("started %s", snakemake.rule)
    try:
        yield
    except (InputError, OSError) as error:
        log.error("%s", error)
        sys.exit(f"mergelab: error in {snakemake.rule}: {error}")
    except Exception:
        log.exception("failed")
        raise
    log.info("finished")
