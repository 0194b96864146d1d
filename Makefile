PYTHON ?= python3
CORES ?= all
KERNEL_TESTS = tests/counting tests/corpus/test_cleaning.py tests/corpus/test_streams.py tests/trainers/bpe \
	tests/trainers/test_lattice.py tests/trainers/test_superword.py tests/metrics/test_measuring.py tests/metrics/test_bigram.py
export MERGELAB_WHEELS ?= .venv-peers/wheels
LOCK = uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: study test test-exhaustive lint benchmarks generated

study: .venv/installed
	.venv/bin/snakemake --cores $(CORES)

test: .venv/development .venv-peers/installed $(MERGELAB_WHEELS)/fetched
	.venv/bin/pytest -n auto --dist loadfile
	NUMBA_BOUNDSCHECK=1 .venv/bin/pytest -n auto --dist loadfile $(KERNEL_TESTS)

test-exhaustive: .venv/development .venv-peers/installed $(MERGELAB_WHEELS)/fetched
	.venv/bin/pytest -n auto -m exhaustive

lint: .venv/development
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports
	.venv/bin/snakemake --lint

benchmarks: .venv/installed .venv-peers/installed
	.venv-peers/bin/pip install --quiet -r envs/benchmarks.txt
	for suite in training methods editing reading encoding measuring studies fairness sentencepiece_training interfaces rules; \
	 do .venv/bin/python benchmarks/$$suite.py || exit; done

# The files that follow from pyproject.toml, envs/*.in and the settings classes. It needs uv.
generated: .venv/installed
	$(LOCK) pyproject.toml -o envs/pipeline.txt
	$(LOCK) pyproject.toml --extra dev --extra ime --extra cluster -c envs/pipeline.txt -o envs/development.txt
	$(LOCK) envs/peers.in -o envs/peers.txt
	$(LOCK) envs/benchmarks.in -c envs/peers.txt -o envs/benchmarks.txt
	.venv/bin/python docs/generate.py

.venv/installed: envs/pipeline.txt pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet -r envs/pipeline.txt
	.venv/bin/pip install --quiet --no-deps --editable .
	touch $@

.venv/development: .venv/installed envs/development.txt
	.venv/bin/pip install --quiet -r envs/development.txt
	touch $@

.venv-peers/installed: envs/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet -r envs/peers.txt
	touch $@

# Public tokenizers to test with, in their makers' wheels. These are read, and never installed.
$(MERGELAB_WHEELS)/fetched: .venv-peers/installed
	.venv-peers/bin/pip download --quiet --no-deps --only-binary :all: --dest "$(MERGELAB_WHEELS)" \
		llama-models==0.3.0 dashscope==2.0.2 mistral-common==1.13.1
	touch "$@"
