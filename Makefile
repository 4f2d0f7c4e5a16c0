# `make test` needs only Rust. The other targets install their pinned tools into .tools/.

TOOLS := $(CURDIR)/.tools
BUF_VERSION := 1.66.0
BUF := $(TOOLS)/buf-$(BUF_VERSION)/bin/buf
VENV := $(TOOLS)/venv

.PHONY: test test-python lint

test:
	cargo test --locked

test-python: $(VENV)/installed
	cargo build --locked
	$(VENV)/bin/pytest -q -p no:cacheprovider tests/python

lint: $(BUF) $(VENV)/installed
	cargo fmt --all --check
	cargo clippy --locked --all-targets -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps --lib
	$(BUF) lint
	$(BUF) format --diff --exit-code
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy

$(VENV)/installed: requirements-dev.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement requirements-dev.txt
	touch $@

$(BUF):
	micromamba create --yes --quiet --prefix $(TOOLS)/buf-$(BUF_VERSION) --channel conda-forge buf=$(BUF_VERSION)
