# Each target first does the set-up that it needs, in .venv. Needs Python 3.14+ and Rust 1.100+.
PYTHON ?= python3
BIN := .venv/bin
SOURCES := pyproject.toml Cargo.toml Cargo.lock $(shell find src -name '*.rs')
FLOOR_TESTS := tests/test_end_to_end.py tests/test_tables.py tests/test_demo.py \
	tests/test_hic.py tests/test_cluster.py::test_the_command_writes_the_same_files

.PHONY: demo test lint floors

demo: .venv/installed
	$(BIN)/metabin-rs demo --force

test: .venv/installed-dev
	cargo test --locked
	$(BIN)/pytest -rs

# The lowest versions that pyproject.toml allows.
floors: .venv/installed
	$(BIN)/python -m venv --clear --without-pip .venv/floors
	$(BIN)/python .ci/floors.py > .venv/floors/requirements.txt
	$(BIN)/pip --python .venv/floors install --quiet --no-compile --only-binary :all: \
		-r .venv/floors/requirements.txt pytest dask-jobqueue
	PYTHONPATH=$(CURDIR)/python .venv/floors/bin/python -m pytest -q $(FLOOR_TESTS)

lint: .venv/installed-dev
	cargo fmt --check
	cargo clippy --locked --all-targets --features python -- -D warnings
	cd fuzz && cargo fmt --check && cargo clippy --locked --target-dir ../target -- -D warnings
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/stubtest --allowlist .ci/stubtest-allowlist metabin_rs._core

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 14) or sys.exit("Python 3.14+ is needed: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/installed: $(SOURCES) | $(BIN)/pip
	@echo "Compiling the Rust core; the first time takes a few minutes."
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: $(SOURCES) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed
