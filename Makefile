# `make test` needs only Rust. The other targets install their pinned tools into .tools/.

TOOLS := $(CURDIR)/.tools
BUF_VERSION := 1.66.0
BUF := $(TOOLS)/buf-$(BUF_VERSION)/bin/buf

.PHONY: test lint

test:
	cargo test --locked

lint: $(BUF)
	cargo fmt --all --check
	cargo clippy --locked --all-targets -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps --lib
	$(BUF) lint
	$(BUF) format --diff --exit-code

$(BUF):
	micromamba create --yes --quiet --prefix $(TOOLS)/buf-$(BUF_VERSION) --channel conda-forge buf=$(BUF_VERSION)
