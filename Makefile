# Each target first does the set-up that it needs, in .venv. Needs Python 3.11+ and Rust.
PYTHON ?= python3
BIN := .venv/bin
SOURCES := pyproject.toml Cargo.toml Cargo.lock $(shell find src -name '*.rs')

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/metabin-rs demo --force

test: .venv/installed-dev
	cargo test --locked
	$(BIN)/pytest -rs

lint: .venv/installed-dev
	cargo fmt --check
	cargo clippy --locked --all-targets --features python -- -D warnings
	cd fuzz && cargo fmt --check && cargo clippy --locked --target-dir ../target -- -D warnings
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/stubtest --allowlist .ci/stubtest-allowlist metabin_rs._core

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11+ is needed: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/installed: $(SOURCES) | $(BIN)/pip
	@echo "Compiling the Rust core; the first time takes a few minutes."
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: $(SOURCES) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed
