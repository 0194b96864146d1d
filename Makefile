PYTHON ?= python3
CORES ?= all

.PHONY: study test lint benchmarks

study: .venv/installed
	.venv/bin/snakemake --cores $(CORES)

test: .venv/installed .venv-peers/installed
	.venv/bin/pytest -n auto

lint: .venv/installed
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/snakemake --lint

benchmarks: .venv/installed .venv-peers/installed
	.venv-peers/bin/pip install --quiet -r envs/benchmarks.txt

.venv/installed: envs/pipeline.txt pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet -r envs/pipeline.txt
	.venv/bin/pip install --quiet --no-deps --editable .
	touch $@

.venv-peers/installed: envs/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet -r envs/peers.txt
	touch $@
