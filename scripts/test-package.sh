#!/usr/bin/env bash
# Checks what a user gets from the committed sources: the packaged crates, both ways to install the
# binary, and the dependencies of a crate that wants only the types or only the driver.
set -euo pipefail

root=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
# Outside the checkout, so that neither its workspace nor its .cargo/config.toml applies.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# A fresh folder: cargo would reuse a packaged build.rs of the same version from an old one. With no
# optimisation and no debug information, every step shares the dependencies that the first one built.
export CARGO_TARGET_DIR=$scratch/target CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0

fail() {
  echo "error: $*" >&2
  exit 1
}

runs_the_readmes_examples() {
  local kfpod=$1/bin/kfpod count=0 arguments printed
  while read -r -a arguments; do
    printed=$(cd source && "$kfpod" "${arguments[@]}")
    [[ $printed == *"name: lake-prod"* ]] || fail "$kfpod ${arguments[*]} printed no pod"
    count=$((count + 1))
  done < <(sed -n 's/^cargo run -q -- \([^#]*\).*/\1/p' source/README.md)
  ((count > 0)) || fail "the README has no example"
  echo "ok: $kfpod runs the README's examples"
}

git clone --quiet "$root" source
(cd source && cargo package --quiet --workspace --locked)
echo "ok: every crate packages and builds from its package"

# Until the crates are on a registry, a patch stands in for it.
mkdir packaged
echo '[patch.crates-io]' >patch.toml
for package in "$CARGO_TARGET_DIR"/package/*.crate; do
  tar -xzf "$package" -C packaged
  folder=$(basename "$package" .crate)
  [[ -f packaged/$folder/LICENSE ]] || fail "$folder has no LICENSE"
  if [[ $folder == kfpod-[0-9]* ]]; then
    binary_crate=$scratch/packaged/$folder
  else
    echo "${folder%-*} = { path = '$scratch/packaged/$folder' }" >>patch.toml
  fi
done

cargo install --quiet --debug --locked --root "$scratch/from-git" --git "file://$scratch/source" kfpod
runs_the_readmes_examples "$scratch/from-git"
cargo install --quiet --debug --root "$scratch/from-crates" --config patch.toml --path "$binary_crate"
runs_the_readmes_examples "$scratch/from-crates"

# NAME, the crate's dependencies, and an expression that uses them.
stays_light() {
  mkdir -p "$1/src"
  printf '[package]\nname = "%s"\nedition = "2024"\n\n[dependencies]\n%s\n' "$1" "$2" >"$1/Cargo.toml"
  printf 'fn main() { let _ = %s; }\n' "$3" >"$1/src/main.rs"
  local options=(--quiet --config patch.toml --manifest-path "$1/Cargo.toml") tree
  cargo run "${options[@]}"
  tree=$(cargo tree "${options[@]}" --prefix none)
  grep -q '^prost ' <<<"$tree" || fail "the tree of $1 was not listed"
  if grep -E '^(tokio|tonic|kube)[ -]' <<<"$tree"; then
    fail "$1 depends on the crates above"
  fi
  echo "ok: $1 builds with no tokio, tonic or kube"
}

stays_light types-user 'kfpod-types = "*"' 'kfpod_types::KubernetesExecutorConfig::default()'
stays_light driver-user $'kfpod-driver = "*"\nk8s-openapi = { version = "*", features = ["v1_34"] }' \
  'kfpod_driver::Options::default()'
