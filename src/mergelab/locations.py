"""Where the workflow's files are: inside the installed package, or in the checkout around it."""

from pathlib import Path

PACKAGE = Path(__file__).parent
ROOT = PACKAGE / "_workflow" if (PACKAGE / "_workflow").is_dir() else PACKAGE.parents[1]
SNAKEFILE = str(ROOT / "Snakefile")
