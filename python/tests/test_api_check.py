"""`make api-check`, on a small workspace with a history of its own."""

import shutil
import subprocess

import pytest
from test_proto_check import ENVIRONMENT, ROOT, commit, git

POD = """
#[derive(Clone)]
pub struct Pod { pub name: String }
impl Pod { pub fn start(&self) {} }
"""


def write_crate(folder, name, source, dependencies=""):
    (folder / f"crates/{name}/src").mkdir(parents=True, exist_ok=True)
    (folder / f"crates/{name}/src/lib.rs").write_text(source)
    manifest = f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2024"\n[dependencies]\n'
    (folder / f"crates/{name}/Cargo.toml").write_text(manifest + dependencies)
    subprocess.run(["cargo", "generate-lockfile", "--offline"], cwd=folder, check=True)


def move_to_a_new_crate(folder, source):
    write_crate(folder, "new", f"mod pod {{ {source} }} pub use pod::Pod;")
    write_crate(folder, "old", "pub use new::Pod;", 'new = { path = "../new" }')


def check(folder):
    """Whether it passes, and the output."""
    variables = [f"TOOLS={ROOT / '.tools'}", f"TARGET={folder / 'target'}", "RELEASE=HEAD"]
    command = ["make", "api-check", *variables]
    result = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    return result.returncode == 0, result.stdout + result.stderr


@pytest.fixture
def workspace(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    for name in ("Makefile", "requirements-dev.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "Cargo.toml").write_text('[workspace]\nresolver = "3"\nmembers = ["crates/*"]\n')
    write_crate(tmp_path, "old", POD)
    git(tmp_path, "init", "--initial-branch=main")
    commit(tmp_path)
    return tmp_path


def test_a_removed_item_fails_though_the_version_is_the_same(workspace):
    write_crate(workspace, "old", "")
    passed, output = check(workspace)
    assert not passed
    assert "struct_missing" in output


def test_a_removed_crate_fails(workspace):
    shutil.rmtree(workspace / "crates/old")
    write_crate(workspace, "new", POD)
    passed, output = check(workspace)
    assert not passed
    assert "the library crate old is gone" in output


def test_an_item_may_move_to_a_new_crate_if_it_is_re_exported(workspace):
    move_to_a_new_crate(workspace, POD)
    passed, output = check(workspace)
    assert passed, output
    assert "old: ok" in output


def test_a_moved_item_is_still_compared(workspace):
    move_to_a_new_crate(workspace, "pub struct Pod { name: String }")
    passed, output = check(workspace)
    assert not passed
    for lint in ("inherent_method_missing", "struct_pub_field_missing", "derive_trait_impl_removed"):
        assert lint in output


@pytest.mark.parametrize(("trait_crate", "passes"), [("prost", True), ("other", False)])
def test_only_a_protobuf_message_may_gain_a_field(workspace, trait_crate, passes):
    dependency = f'{trait_crate} = {{ path = "../{trait_crate}" }}'
    source = POD + f"impl {trait_crate}::Message for Pod {{}}"
    write_crate(workspace, trait_crate, "pub trait Message {}")
    write_crate(workspace, "old", source, dependency)
    commit(workspace)
    write_crate(workspace, "old", source.replace("pub name:", "pub node: String, pub name:"), dependency)
    passed, output = check(workspace)
    assert passed == passes, output
    assert ("constructible_struct_adds_field" in output) != passes
