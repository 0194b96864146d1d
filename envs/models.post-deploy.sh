#!/usr/bin/env bash
# Lets the conda environment import the mergelab that started the run.
set -euo pipefail
echo "$MERGELAB_IMPORT_PATH" > "$(python -c 'import site; print(site.getsitepackages()[0])')/mergelab.pth"
