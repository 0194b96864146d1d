"""One-off work on files, with the same functions that the pipeline's rules call. `mergelab` exports these."""
