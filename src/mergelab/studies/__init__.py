"""One folder for each study, with its settings, its findings and its section of the report."""
