# `make test` needs only Rust. The other targets install their pinned tools into .tools/.

# The release of KFP whose schema proto/ must equal. To try another: make proto-check KFP_VERSION=X.Y.Z
KFP_VERSION := $(shell sed -n 's/^kfp-kubernetes==//p' requirements-dev.txt)
# The commit of kfpod's release, whose protos must keep working.
RELEASE := 9b43303218896d92551045743b525d0c96aa3c21

TOOLS := $(CURDIR)/.tools
BUF := $(TOOLS)/buf-1.66.0/bin/buf
GRPCURL := $(TOOLS)/grpcurl-1.9.3/bin/grpcurl
PROTOC_GEN_GO := $(TOOLS)/protoc-gen-go-v1.36.12/protoc-gen-go
PROTOC_GEN_GO_GRPC := $(TOOLS)/protoc-gen-go-grpc-v1.6.2/protoc-gen-go-grpc
KFP := $(TOOLS)/kfp-$(KFP_VERSION)
CONTROL_PLANE := $(TOOLS)/kubernetes-1.34.3
KUBECTL := $(CONTROL_PLANE)/bin/kubectl
CARGO_DENY := $(TOOLS)/cargo-deny-0.19.0/bin/cargo-deny
GNU_TIME := $(TOOLS)/time-1.10/bin/time
VENV := $(TOOLS)/venv
OLD_SDK := $(TOOLS)/kfp-sdk-2.5.0
GO_BINDINGS := clients/go/gen
WHEEL_TOOLS := $(TOOLS)/zig-0.17.1
PYTHON_BINDINGS := python/kfpod/v1

TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
PROFILE := release
KFPOD ?= $(TARGET)/debug/kfpod
PYTEST := $(VENV)/bin/pytest -q -p no:cacheprovider

need = @command -v $(1) >/dev/null || { echo "error: $(1) is not on PATH" >&2; exit 1; }

.PHONY: test test-python test-clients test-cluster test-package bench proto-check generate binary
.PHONY: wheel lint lint-quick lint-slow

test:
	cargo test --locked

test-python: binary $(BUF) $(KFP)/installed $(VENV)/installed $(OLD_SDK)/installed
	OLD_SDK_PYTHON=$(OLD_SDK)/bin/python $(PYTEST) python/tests --ignore python/tests/clients
	PATH="$(VENV)/bin:$$PATH" KFPOD_PYTHON=$(VENV)/bin/python PYTHONPATH=$(CURDIR)/python \
		cargo test --locked --test cli -- --ignored

test-clients: binary generate $(GRPCURL)
	KFPOD=$(KFPOD) GRPCURL=$(GRPCURL) $(PYTEST) python/tests/clients
	KFPOD=$(KFPOD) go -C clients/go test -count=1 ./...

# To run some of the tests: make test-cluster FILTER=place
test-cluster: $(if $(shell for program in etcd kube-apiserver kube-scheduler kubectl openssl; \
		do command -v $$program >/dev/null || echo missing; done),$(CONTROL_PLANE)/installed)
	cargo test --locked --test cluster --no-run
	PATH="$(if $^,$(CONTROL_PLANE)/bin:)$$PATH" scripts/control-plane.sh \
		cargo test --locked --test cluster -- $(FILTER)

test-package:
	$(call need,git)
	$(call need,python3)
	TARGET=$(TARGET) scripts/test-package.sh

# On Linux, zig links against glibc 2.17, so that the wheel also runs in old images.
IS_LINUX := $(filter Linux,$(shell uname))
wheel: $(WHEEL_TOOLS)/installed
	rm -f dist/kfpod-*.whl
	PATH="$(WHEEL_TOOLS)/bin:$$PATH" maturin build --profile $(PROFILE) --out dist \
		$(if $(IS_LINUX),--zig --compatibility manylinux_2_17)
	$(if $(IS_LINUX),$(WHEEL_TOOLS)/bin/auditwheel show dist/kfpod-*.whl)

# To time `check` on pipelines of your own as well: make bench PIPELINES=a.yaml
bench: $(VENV)/installed $(CONTROL_PLANE)/installed $(GNU_TIME)
	cargo bench --locked --no-run --bench apply --bench policy --bench serve
	$(VENV)/bin/python bench/run.py --kfpod $(TARGET)/release/kfpod --kubectl $(KUBECTL) --gnu-time $(GNU_TIME) $(PIPELINES)
	cargo bench --locked --quiet --bench serve

proto-check: $(BUF) $(KFP)/installed $(VENV)/installed
	$(call need,git)
	$(VENV)/bin/python -u scripts/proto_check.py --buf $(BUF) --kfp $(KFP) --release '$(RELEASE)'

generate: $(BUF) $(PROTOC_GEN_GO) $(PROTOC_GEN_GO_GRPC) $(VENV)/installed
	$(call need,go)
	rm -rf $(GO_BINDINGS) $(PYTHON_BINDINGS)
	PATH="$(VENV)/bin:$(dir $(PROTOC_GEN_GO)):$(dir $(PROTOC_GEN_GO_GRPC)):$$PATH" $(BUF) generate

lint: lint-quick lint-slow

# These compile nothing. mypy and gofmt read the generated clients.
lint-quick: generate $(CARGO_DENY)
	changes=$$(git status --porcelain $(GO_BINDINGS) $(PYTHON_BINDINGS) | grep -v '^. ') ; test -z "$$changes" || { echo "error: commit what make generate wrote: $$changes"; exit 1; }
	cargo fmt --all --check
	$(CARGO_DENY) --locked --workspace check licenses bans sources
	$(BUF) lint
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	changes=$$("$$(go env GOROOT)/bin/gofmt" -d clients/go) && test -z "$$changes" || { echo "$$changes"; exit 1; }

lint-slow: generate
	go -C clients/go vet ./...
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo clippy --locked --workspace --test cluster -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps --lib

# To run one target for longer: make fuzz FUZZ_TARGETS=yaml FUZZ_SECONDS=3600
FUZZ_TARGETS := $(basename $(notdir $(wildcard fuzz/fuzz_targets/*.rs)))
FUZZ_SECONDS := 180
CARGO_FUZZ := $(TOOLS)/cargo-fuzz-0.13.2/bin/cargo-fuzz

# With no unsafe code, a sanitizer would only slow the fuzzer down.
.PHONY: fuzz
fuzz: $(CARGO_FUZZ)
	mkdir -p $(addprefix fuzz/corpus/,$(FUZZ_TARGETS) apply policy yaml)
	cp -R fuzz/seeds/. fuzz/corpus
	cp examples/apply/config.* bench/every-setting.yaml fuzz/corpus/apply
	cp examples/apply/*.yaml examples/train/pipeline.yaml bench/every-setting.yaml fuzz/corpus/yaml
	cp examples/site-policy.yaml fuzz/corpus/policy
	for target in $(FUZZ_TARGETS); do \
		PATH="$(<D):$$PATH" CARGO_PROFILE_RELEASE_STRIP=false CARGO_PROFILE_RELEASE_LTO=false cargo +nightly fuzz run --sanitizer none --codegen-units 16 $$target -- \
			-max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=10 || exit; \
	done

$(CARGO_FUZZ):
	cargo install --locked --root $(@D:/bin=) $(subst fuzz-,fuzz@,$(notdir $(@D:/bin=)))

# With the tests' features, so that `make test` has already built it.
binary:
	cargo test --locked --quiet --no-run --test cli

$(VENV)/installed: requirements-dev.txt
	$(call need,python3)
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement requirements-dev.txt
	touch $@

# The oldest SDK that `kfpod check FILE.py` is tested with.
$(OLD_SDK)/installed:
	$(call need,python3)
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check kfp==2.5.0 kfp-kubernetes==1.0.0
	touch $@

$(WHEEL_TOOLS)/installed:
	$(call need,python3)
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --constraint requirements-dev.txt \
		maturin auditwheel==6.8.2 $(subst zig-,ziglang==,$(notdir $(@D)))
	touch $@

# These modules are read and never imported, so they need no dependencies.
$(KFP)/installed: | $(VENV)/installed
	rm -rf $(KFP)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --no-deps --target $(KFP) \
		kfp-kubernetes==$(KFP_VERSION) kfp-pipeline-spec==$(KFP_VERSION)
	touch $@

$(CONTROL_PLANE)/installed:
	$(call need,micromamba)
	micromamba create --yes --quiet --prefix $(@D) --channel conda-forge \
		kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16 openssl=3
	touch $@

# A tool's version is the end of its folder's name.
$(BUF) $(GRPCURL) $(GNU_TIME):
	$(call need,micromamba)
	micromamba create --yes --quiet --prefix $(@D:/bin=) --channel conda-forge $(subst -,=,$(notdir $(@D:/bin=)))

$(CARGO_DENY):
	$(call need,micromamba)
	micromamba create --yes --quiet --prefix $(@D:/bin=) --channel conda-forge $(subst deny-,deny=,$(notdir $(@D:/bin=)))

$(PROTOC_GEN_GO): PACKAGE := google.golang.org/protobuf/cmd/protoc-gen-go
$(PROTOC_GEN_GO_GRPC): PACKAGE := google.golang.org/grpc/cmd/protoc-gen-go-grpc
$(PROTOC_GEN_GO) $(PROTOC_GEN_GO_GRPC):
	$(call need,go)
	GOBIN=$(@D) go install $(PACKAGE)@$(patsubst $(@F)-%,%,$(notdir $(@D)))
