PYTHON ?= python3
CORES ?= all
# Run with bounds checks.
KERNEL_TESTS = tests/counting tests/corpus/test_cleaning.py tests/corpus/test_streams.py tests/trainers/bpe \
	tests/trainers/test_lattice.py tests/trainers/test_superword.py tests/metrics/test_measuring.py tests/metrics/test_bigram.py \
	tests/tokenizer/test_pair_table.py
# Those that lean most on libraries, and one study that has every section, with its report.
QUICK_TESTS = tests/corpus tests/lm tests/tokenizer tests/test_api.py tests/test_kernels.py tests/metrics/test_command.py \
	tests/trainers/editing/test_editing.py tests/pipeline/test_engine.py tests/pipeline/test_report.py
# Run again beside transformers, under tokenizers 0.23.
LIBRARY_TESTS = tests/tokenizer/test_tokenizer.py tests/tokenizer/test_encoding.py tests/lm/test_encoding.py
export MERGELAB_WHEELS ?= .venv-peers/wheels
# The tests start hundreds of processes, which must be able to keep the bytecode of what they import.
unexport PYTHONDONTWRITEBYTECODE
INSTALL = pip install --quiet --no-compile
LOCK = .venv/bin/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: study test test-main test-beside-transformers test-kernels test-exhaustive test-versions lint benchmarks generated

study: .venv/installed
	.venv/bin/snakemake --cores $(CORES)

test: test-main test-beside-transformers test-kernels

test-main: .venv/development .venv-peers/installed $(MERGELAB_WHEELS)/fetched
	.venv/bin/pytest -n auto --dist loadfile $(addprefix --ignore=,$(KERNEL_TESTS))

test-beside-transformers: .venv-peers/installed $(MERGELAB_WHEELS)/fetched
	.venv-peers/bin/pytest -n auto --dist loadfile tests/with_transformers $(LIBRARY_TESTS)

test-kernels: .venv/development .venv-peers/installed $(MERGELAB_WHEELS)/fetched
	NUMBA_BOUNDSCHECK=1 .venv/bin/pytest -n auto --dist loadfile $(KERNEL_TESTS)

test-exhaustive: .venv/development .venv-peers/installed $(MERGELAB_WHEELS)/fetched
	.venv/bin/pytest -n auto -m exhaustive
	.venv-peers/bin/pytest -m exhaustive tests/with_transformers

# The quick tests on the lowest versions that pyproject.toml allows, and on the newest that pip picks.
test-versions: .venv/development .venv-peers/installed $(MERGELAB_WHEELS)/fetched
	python3.11 -m venv --clear .venv-lowest
	.venv/bin/uv pip install --quiet --python .venv-lowest --resolution lowest-direct --editable '.[dev,ime,cluster]'
	.venv-lowest/bin/pytest -n auto --dist loadfile $(QUICK_TESTS)
	python3.13 -m venv --clear .venv-newest
	.venv-newest/bin/$(INSTALL) --editable '.[dev,ime,cluster]'
	.venv-newest/bin/pytest -n auto --dist loadfile $(QUICK_TESTS)

lint: .venv/development
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports
	.venv/bin/snakemake --lint

benchmarks: .venv/installed .venv-peers/installed
	.venv-peers/bin/$(INSTALL) -r envs/benchmarks.txt
	for suite in training methods bound editing reading encoding measuring runtimes studies fairness sentencepiece_training interfaces rules; \
	 do .venv/bin/python benchmarks/$$suite.py || exit; done

# The files that follow from pyproject.toml, envs/*.in and the settings classes.
generated: .venv/development
	$(LOCK) pyproject.toml -o envs/pipeline.txt
	$(LOCK) pyproject.toml --extra dev --extra ime --extra cluster -c envs/pipeline.txt -o envs/development.txt
	$(LOCK) pyproject.toml --extra gguf envs/peers.in -o envs/peers.txt
	$(LOCK) pyproject.toml --extra models envs/models.in -c envs/peers.txt -o envs/models.txt
	$(LOCK) envs/benchmarks.in -c envs/peers.txt -o envs/benchmarks.txt
	.venv/bin/python docs/generate.py

.venv/installed: envs/pipeline.txt pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/$(INSTALL) --no-deps -r envs/pipeline.txt --editable .
	touch $@

.venv/development: .venv/installed envs/development.txt
	.venv/bin/$(INSTALL) --no-deps -r envs/development.txt
	touch $@

.venv-peers/installed: envs/peers.txt pyproject.toml
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/$(INSTALL) -r envs/peers.txt -r envs/models.in --editable '.[models]'
	touch $@

# Public tokenizers to test with, in their makers' wheels. These are read, and never installed.
$(MERGELAB_WHEELS)/fetched: .venv-peers/installed
	.venv-peers/bin/pip download --quiet --no-deps --only-binary :all: --dest "$(MERGELAB_WHEELS)" \
		llama-models==0.3.0 dashscope==2.0.2 mistral-common==1.13.1
	touch "$@"
