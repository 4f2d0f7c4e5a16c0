"""Checks that the library crates of the release keep their Rust interface.

cargo-semver-checks compares, but is given rustdoc's JSON. By itself it would build each crate twice,
without Cargo.lock and without the dependencies that clippy has compiled already.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

# rustdoc writes JSON only under RUSTC_BOOTSTRAP. Set for cargo, that would rebuild many dependencies.
RUSTDOC = """#!/bin/sh
RUSTC_BOOTSTRAP=1 exec rustdoc "$@"
"""
RUSTDOCFLAGS = (
    "-Z unstable-options --output-format json --cap-lints allow"
    " --document-private-items --document-hidden-items"
)
# The keys of rustdoc's JSON whose numbers are ids of items.
ID_KEYS = {"id", "parent", "items", "impls", "implementations", "fields", "variants", "tuple"}

Crate = dict[str, Any]


def output(*command: str | Path) -> bytes:
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def with_reexports(name: str, crates: dict[str, Crate]) -> Crate:
    """The crate `name`, with a copy of each item that it re-exports from another of `crates`.

    cargo-semver-checks reads one crate at a time. Without the copies it reports an item that moved to
    another crate as removed, even though its old path still works.
    """
    crate = crates[name] | {key: dict(crates[name][key]) for key in ("index", "paths", "external_crates")}
    definitions = {
        (entry["kind"], *entry["path"]): (owner, int(old))
        for owner, each in crates.items()
        for old, entry in each["paths"].items()
        if entry["crate_id"] == 0
    }
    first_free = max(map(int, [*crate["index"], *crate["paths"]])) + 1
    copies: dict[tuple[str, int], int] = {}
    pending: list[tuple[str, int]] = []

    def new_id(owner: str, old: int) -> int:
        if owner == name:
            return old
        if (owner, old) not in copies:
            copies[owner, old] = first_free + len(copies)
            pending.append((owner, old))
        return copies[owner, old]

    def new_crate_id(owner: str, old: int) -> int:
        if old == 0:
            return 0
        external, known = crates[owner]["external_crates"][str(old)], crate["external_crates"]
        same = (int(number) for number, each in known.items() if each["name"] == external["name"])
        number = next(same, max(map(int, known)) + 1)
        known[str(number)] = external
        return number

    def renumbered(owner: str, value: Any, key: str = "") -> Any:
        match value:
            case {"id": int(old), "is_glob": _} if entry := crates[owner]["paths"].get(str(old)):
                return value | {"id": new_id(*definitions.get((entry["kind"], *entry["path"]), (owner, old)))}
            case dict():
                return {inner: renumbered(owner, each, inner) for inner, each in value.items()}
            case list():
                return [renumbered(owner, each, key) for each in value]
            case int() if key in ID_KEYS:
                return new_id(owner, value)
            case int() if key == "crate_id":
                return new_crate_id(owner, value)
        return value

    for number, item in crate["index"].items():
        if "use" in item["inner"]:
            crate["index"][number] = renumbered(name, item)
    while pending:
        owner, old = pending.pop()
        for table in ("index", "paths"):
            if entry := crates[owner][table].get(str(old)):
                crate[table][str(copies[owner, old])] = renumbered(owner, entry)
    return crate


def open_messages(crate: Crate) -> None:
    """Marks each protobuf message as non-exhaustive.

    A message gains fields as its schema does, and the crates' docs ask for `..Default::default()`.
    """
    for item in crate["index"].values():
        match item["inner"]:
            case {"impl": {"trait": {"id": int(trait)}, "for": {"resolved_path": {"id": int(message)}}}}:
                path = crate["paths"].get(str(trait), {}).get("path", [])
                if (path[:1], path[-1:]) == (["prost"], ["Message"]) and str(message) in crate["index"]:
                    crate["index"][str(message)]["attrs"].append("non_exhaustive")


def document(workspace: Path, target: Path, destination: Path, **variables: str) -> None:
    """Writes NAME.json for each library crate into `destination`, which appears only when complete."""
    rustdoc = target / "api-check/rustdoc"
    rustdoc.write_text(RUSTDOC)
    rustdoc.chmod(0o755)
    variables |= {"CARGO_TARGET_DIR": str(target), "RUSTDOC": str(rustdoc), "RUSTDOCFLAGS": RUSTDOCFLAGS}
    for folder in (target / "doc", destination):
        shutil.rmtree(folder, ignore_errors=True)
    command = ["cargo", "doc", "--locked", "--no-deps", "--workspace", "--lib", "--all-features"]
    subprocess.run(command, cwd=workspace, env=os.environ | variables, check=True)
    crates = {path.stem: json.loads(path.read_bytes()) for path in (target / "doc").glob("*.json")}
    for crate in crates.values():
        open_messages(crate)
    for name in crates:
        (target / f"doc/{name}.json").write_text(json.dumps(with_reexports(name, crates)))
    (target / "doc").rename(destination)


def released_documents(release: str, target: Path) -> Path:
    """The folder of the release's JSON, which is kept for each commit and compiler."""
    found = subprocess.run(["git", "rev-parse", "--verify", f"{release}^{{commit}}"], capture_output=True)
    if found.returncode != 0:
        sys.exit(f"error: {release} is not a commit; in a shallow clone, run `git fetch --unshallow`")
    commit = found.stdout.decode().strip()
    compiler = output("rustdoc", "--version").decode().split()[1]
    documents, source = target / f"api-check/{commit}-{compiler}", target / "api-check/source"
    if not documents.exists():
        shutil.rmtree(source, ignore_errors=True)
        source.mkdir(parents=True)
        # cargo goes by modification times, so the files get the present one.
        subprocess.run(["tar", "-xmf", "-"], input=output("git", "archive", commit), cwd=source, check=True)
        # A workspace wrapper gives the members' artifacts other names. Without one, cargo would take
        # the release's crates for the working tree's.
        document(source, target, documents, RUSTC_WORKSPACE_WRAPPER="env")
    return documents


def compatible(program: Path, released: Path, current: Path) -> bool:
    if not current.exists():
        print(f"error: the library crate {released.stem} is gone")
        return False
    # A minor release may add and may not break, whatever the version numbers say.
    options = ["--release-type", "minor", "--baseline-rustdoc", str(released), "--current-rustdoc"]
    return subprocess.run([program, "semver-checks", *options, current]).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--semver-checks", type=Path, required=True, help="the cargo-semver-checks program")
    parser.add_argument("--target", type=Path, required=True, help="cargo's target folder, in full")
    parser.add_argument("--release", required=True, help="the commit that must not be broken")
    given = parser.parse_args()

    crates = sorted(released_documents(given.release, given.target).glob("*.json"))
    if not crates:
        sys.exit(f"error: {given.release} has no library crate")
    current = given.target / "api-check/current"
    document(Path.cwd(), given.target, current)
    outcomes = []
    for crate in crates:
        outcomes.append(compatible(given.semver_checks, crate, current / crate.name))
        print(f"{crate.stem}: {'ok' if outcomes[-1] else 'FAILED'}")
    return int(False in outcomes)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except subprocess.CalledProcessError as error:
        sys.exit(f"error: {error}")
