"""Checks proto/: its style, its compatibility with the release, and its equality with KFP's schema."""

import argparse
import ast
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from google.protobuf.json_format import MessageToDict

KFP_MODULES = (
    "kfp/kubernetes/kubernetes_executor_config_pb2.py",
    "kfp/pipeline_spec/pipeline_spec_pb2.py",
)
# The lists of a descriptor that hold declarations, and what to call those.
KINDS = {
    "message_type": "message",
    "nested_type": "message",
    "field": "field",
    "oneof_decl": "oneof",
    "enum_type": "enum",
    "value": "enum value",
    "extension": "extension",
    "service": "service",
    "method": "method",
}

Attributes = dict[str, Any]


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command).returncode == 0


def git(*arguments: str) -> str:
    """What git prints, which is nothing if it fails."""
    result = subprocess.run(["git", *arguments], capture_output=True, text=True)
    return result.stdout.strip() if result.returncode == 0 else ""


def compatible(buf: Path, release: str) -> bool:
    """Whether nothing breaks a client of the commit `release`."""
    against = git("rev-parse", "--verify", f"{release}^{{commit}}")
    if not against:
        shallow = git("rev-parse", "--is-shallow-repository") == "true"
        advice = "; this clone is shallow, so run `git fetch --unshallow`" if shallow else ""
        print(f"error: {release} is not a commit{advice}")
        return False
    print(f"comparing with {git('log', '-1', '--format=%h (%s)', against)}")
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "release.tar")
        archived = succeeds("git", "archive", "--output", archive, against, "buf.yaml", "proto")
        return archived and succeeds(buf, "breaking", "--against", archive)


def dumped(module: Path) -> FileDescriptorProto:
    """The descriptor in a generated module. An import would tie it to one protobuf runtime."""
    for node in ast.walk(ast.parse(module.read_bytes())):
        match node:
            case ast.Call(ast.Attribute(attr="AddSerializedFile"), [ast.Constant(bytes(serialized))]):
                return FileDescriptorProto.FromString(serialized)
    sys.exit(f"error: {module} holds no descriptor")


def merged(ranges: list[Attributes], end_is_inside: bool) -> list[list[int]]:
    """First and last numbers, such that `reserved 3, 4` equals `reserved 3 to 4`."""
    result: list[list[int]] = []
    for first, last in sorted((each["start"], each["end"] - (not end_is_inside)) for each in ranges):
        if result and result[-1][1] + 1 == first:
            result[-1][1] = last
        else:
            result.append([first, last])
    return result


def declarations(kind: str, name: str, descriptor: Attributes) -> Iterator[tuple[str, Attributes]]:
    """A declaration and those inside it, each with every attribute that does not depend on order."""
    own = {key: value for key, value in descriptor.items() if key not in KINDS and key != "name"}
    if kind == "field":
        # protoc leaves the default out of a Python module.
        own.setdefault("json_name", re.sub(r"_+(.?)", lambda word: word[1].upper(), descriptor["name"]))
    if "reserved_range" in own:
        own["reserved_range"] = merged(own["reserved_range"], end_is_inside=kind == "enum")
    for key in own.keys() & {"dependency", "reserved_name"}:
        own[key] = sorted(own[key])
    yield f"{kind} {name}", own

    scope = descriptor.get("package", name)
    for key, inner_kind in KINDS.items():
        for inner in descriptor.get(key, []):
            if "oneof_index" in inner:
                inner["oneof"] = descriptor["oneof_decl"][inner.pop("oneof_index")]["name"]
            yield from declarations(inner_kind, f"{scope}.{inner['name']}", inner)


def schema(files: list[FileDescriptorProto]) -> dict[str, Attributes]:
    documents = (MessageToDict(file, preserving_proto_field_name=True) for file in files)
    return dict(each for file in documents for each in declarations("file", file["name"], file))


def differences(ours: dict[str, Attributes], theirs: dict[str, Attributes]) -> Iterator[str]:
    for name in sorted(ours.keys() | theirs.keys(), key=lambda name: name.split()[::-1]):
        if name not in ours:
            yield f"only in KFP: {name} {json.dumps(theirs[name])}"
        elif name not in theirs:
            yield f"only in proto/: {name}"
        else:
            for key in sorted(ours[name].keys() | theirs[name].keys()):
                here, there = ours[name].get(key), theirs[name].get(key)
                if here != there:
                    yield f"changed: {name}: {key} is {json.dumps(here)} here and {json.dumps(there)} in KFP"


def equal(buf: Path, kfp: Path) -> bool:
    command = [str(buf), "build", "--as-file-descriptor-set", "--exclude-source-info", "--output", "-"]
    built = subprocess.run(command, stdout=subprocess.PIPE)
    if built.returncode != 0:
        return False
    official = [dumped(kfp / module) for module in KFP_MODULES]
    packages = {file.package for file in official}
    ours = [file for file in FileDescriptorSet.FromString(built.stdout).file if file.package in packages]
    theirs = schema(official)
    print(f"comparing with the {len(theirs)} declarations of {kfp.name}")
    found = list(differences(schema(ours), theirs))
    for difference in found:
        print(difference)
    return not found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--buf", type=Path, required=True, help="the buf program")
    parser.add_argument("--kfp", type=Path, required=True, help="a folder with KFP's PyPI packages")
    parser.add_argument("--release", required=True, help="the commit that must not be broken")
    given = parser.parse_args()

    checks: dict[str, Callable[[], bool]] = {
        "buf lint": lambda: succeeds(given.buf, "lint"),
        "buf format": lambda: succeeds(given.buf, "format", "--diff", "--exit-code"),
        "buf breaking": lambda: compatible(given.buf, given.release),
        "equality with KFP": lambda: equal(given.buf, given.kfp),
    }
    outcomes = []
    for name, check in checks.items():
        outcomes.append(check())
        print(f"{name}: {'ok' if outcomes[-1] else 'FAILED'}")
    return int(False in outcomes)


if __name__ == "__main__":
    sys.exit(main())
