# `make demo` and `make test` need only Python 3.15 or later: they set up .venv themselves.
PYTHON ?= python3
BIN := .venv/bin
# Two processes fill the cores, and threads on top of them would only wait for each other.
# The tests of one file stay together, because they share fixtures. Files run in the order of
# their names: xdist's own order would leave the few long tests for the end, on one core.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 OPENCV_FOR_THREADS_NUM=1 POLARS_MAX_THREADS=1
PYTEST := $(ONE_THREAD) $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

.PHONY: demo test test-deep test-slow test-bounds lint benchmark

demo: .venv/core
	$(BIN)/mastotherm demo

# Many tests start a process, which must not compile the source each time.
test: .venv/test
	$(BIN)/python -m compileall -q src
	$(PYTEST)

# This installs PyTorch, which can be several gigabytes, and downloads one small network.
test-deep: .venv/test .venv/deep
	$(PYTEST) -m deep

test-slow: .venv/test
	$(BIN)/pytest -m slow

test-bounds: .venv/test
	NUMBA_BOUNDSCHECK=1 $(PYTEST) tests/features tests/regions tests/models

lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The manual, as a site in site/. Any warning fails the build.
.PHONY: docs
docs: .venv/docs
	$(BIN)/mkdocs build

benchmark: .venv/test
	$(BIN)/python -m benchmarks.features
	$(BIN)/python -m benchmarks.readers
	$(BIN)/python -m benchmarks.invariance
	$(BIN)/python -m benchmarks.locator
	$(BIN)/python -m benchmarks.robustness
	$(BIN)/python -m benchmarks.annotate
	$(BIN)/python -m benchmarks.drift
	$(BIN)/python -m benchmarks.audit
	$(BIN)/python -m benchmarks.copies
	$(BIN)/python -m benchmarks.renders
	$(BIN)/python -m benchmarks.thermometry
	$(BIN)/python -m benchmarks.sequences
	$(BIN)/python -m benchmarks.recalibration

.venv/core: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/test .venv/lint .venv/deep .venv/docs: .venv/core
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[$(@F)]"
	touch $@
