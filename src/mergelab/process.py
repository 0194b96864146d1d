"""Settings for a process that is ours alone: a job, or the command line."""

import atexit
import gc
import os


def tune_process(threads: int | None) -> None:
    for variable in ("RAYON_NUM_THREADS", "OMP_NUM_THREADS", "ARROW_IO_THREADS") if threads else ():
        os.environ[variable] = str(threads)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # its idle threads would spin beside ours
    gc.set_threshold(500_000)  # vocabularies are many small objects, and hold no cycles
    atexit.register(gc.freeze)  # spares Python a last search for them
