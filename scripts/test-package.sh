#!/usr/bin/env bash
# Checks what a user gets from the last commit: the wheel from a git URL, the command from `cargo install`,
# and the dependencies of a crate that wants only the types or only the driver.
set -euo pipefail

root=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
# Outside the checkout, so that neither its workspace nor, unless named, its .cargo/config.toml applies.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# With the checkout's target folder and its settings, only kfpod's own crates are built anew.
export CARGO_TARGET_DIR=${TARGET:-$root/target} CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0
# A wrapper's name goes into those of the members' artifacts. Without one of their own, cargo would
# later take the clone's crates for the checkout's.
export RUSTC_WORKSPACE_WRAPPER=nice
unset KFPOD KFPOD_PYTHON PYTHONPATH VIRTUAL_ENV

fail() {
  echo "error: $*" >&2
  exit 1
}

shows_a_pod() {
  local printed
  printed=$("$1" render "${2:-source/examples/train/pipeline.yaml}" -p secret=lake-prod)
  [[ $printed == *"name: lake-prod"* ]] || fail "$1 printed no pod"
}

fixes_and_draws() {
  "$1" fix source/examples/train/pipeline.yaml --backend 2.5.0 >fixed.yaml
  [[ $("$1" graph fixed.yaml --format svg) == *"<svg"*train* ]] || fail "$1 drew no task"
}

git clone --quiet "$root" source

python3 -m venv user
pip() { user/bin/pip --quiet --disable-pip-version-check "$@"; }
MATURIN_PEP517_ARGS="--profile dev" pip wheel --no-deps --wheel-dir wheels "git+file://$scratch/source"
wheel=$(echo wheels/kfpod-*.whl)
(
  PATH=$scratch/user/bin
  pip install --no-index "$wheel"
  shows_a_pod kfpod
  fixes_and_draws kfpod
  python -c 'import kfpod; assert kfpod.check("source/examples/faulty/pipeline.yaml")[0].line == 72'
)
echo "ok: the wheel builds from a git URL, and needs no Rust and no other package"
pip install "${wheel}[grpc]"
user/bin/python -c 'from kfpod import PodServiceStub, violations; import kfpod.v1.pod_service_pb2'
printed=$(user/bin/kfpod check source/examples/faulty/pipeline.py) && fail "a faulty pipeline passed"
[[ $printed == *"pipeline.py:20:5"* ]] || fail "the finding is not on its Python line: $printed"
PYTHONPATH=source/examples/train user/bin/python -c 'import kfpod, pipeline; kfpod.compile(pipeline.vision, "compiled.yaml")'
shows_a_pod user/bin/kfpod compiled.yaml
echo "ok: with the extra, it has the client, and checks and compiles Python"

(cd source && cargo install --quiet --locked --debug --path crates/cli --root "$scratch/installed")
shows_a_pod installed/bin/kfpod
fixes_and_draws installed/bin/kfpod
echo "ok: cargo installs the command from a clone"

# A user has none of those settings, and picks the Kubernetes version by a feature.
export CARGO_TARGET_DIR=$scratch/target

# NAME, the crate's dependencies, and an expression that uses them.
stays_light() {
  mkdir -p "$1/src"
  printf '[package]\nname = "%s"\nedition = "2024"\n\n[dependencies]\n%s\n' "$1" "$2" >"$1/Cargo.toml"
  printf 'fn main() { let _ = %s; }\n' "$3" >"$1/src/main.rs"
  local options=(--quiet --manifest-path "$1/Cargo.toml") tree
  cp source/Cargo.lock "$1"
  cargo check "${options[@]}"
  tree=$(cargo tree "${options[@]}" --prefix none)
  grep -q '^prost ' <<<"$tree" || fail "the tree of $1 was not listed"
  if grep -E '^(tokio|tonic|kube)[ -]' <<<"$tree"; then
    fail "$1 depends on the crates above"
  fi
  echo "ok: $1 builds with no tokio, tonic or kube"
}

stays_light types-user 'kfpod-types.path = "../source"' 'kfpod_types::KubernetesExecutorConfig::default()'
stays_light driver-user $'kfpod-driver.path = "../source/crates/driver"\nk8s-openapi = { version = "*", features = ["v1_34"] }' \
  'kfpod_driver::Options::default()'
