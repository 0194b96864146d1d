"""What turns a config into a Snakemake run: the plan, its jobs, the results folder and the report page."""
