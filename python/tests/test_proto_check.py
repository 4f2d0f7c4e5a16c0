"""`make proto-check`, on a copy of the protos with a history of its own."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CONFIG = "proto/kubernetes_executor_config.proto"
SERVICE = "proto/kfpod/v1/pod_service.proto"
POLICY = "field kfp_kubernetes.KubernetesExecutorConfig.image_pull_policy"
# A hook's GIT_DIR would aim git at the real repository.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}


def git(folder, *arguments):
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *settings, *arguments], cwd=folder, env=ENVIRONMENT, check=True)


def commit(folder):
    git(folder, "add", ".")
    git(folder, "commit", "--allow-empty", "--message", "Change")


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def check(folder, release="released"):
    """The names of the checks that fail, and the output."""
    tools = ROOT / ".tools"
    variables = [f"TOOLS={tools}", f"RELEASE={release}"]
    command = ["make", "proto-check", f"--old-file={tools}/venv/installed", *variables]
    result = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    failed = [line.removesuffix(": FAILED") for line in result.stdout.splitlines() if line.endswith("FAILED")]
    assert (result.returncode != 0) == bool(failed), result.stdout + result.stderr
    return failed, result.stdout


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "repository"
    for name in ("proto", "scripts"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("Makefile", "buf.yaml", "requirements-dev.txt"):
        shutil.copy(ROOT / name, folder)
    git(folder, "init", "--initial-branch=main")
    commit(folder)
    git(folder, "update-ref", "refs/tags/released", "HEAD")
    return folder


def test_unchanged_protos_pass(repository):
    commit(repository)
    failed, output = check(repository)
    assert failed == []
    assert "buf breaking: ok" in output


def test_a_release_that_is_no_commit_fails(repository):
    failed, output = check(repository, release="nothing")
    assert failed == ["buf breaking"]
    assert "error: nothing is not a commit\n" in output


def test_a_shallow_clone_fails_and_is_told_to_fetch(repository, tmp_path):
    commit(repository)
    git(tmp_path, "clone", "--depth=1", repository.as_uri(), "clone")
    failed, output = check(tmp_path / "clone")
    assert failed == ["buf breaking"]
    assert "git fetch --unshallow" in output


@pytest.mark.parametrize("where", ["working tree", "fresh clone"])
def test_a_renumbered_field_fails_twice(repository, tmp_path, where):
    edit(repository / CONFIG, "image_pull_policy = 7;", "image_pull_policy = 99;")
    if where == "fresh clone":
        commit(repository)
        git(tmp_path, "clone", repository, "clone")
        repository = tmp_path / "clone"

    failed, output = check(repository)
    assert failed == ["buf breaking", "equality with KFP"]
    assert 'field "7" with name "image_pull_policy"' in output
    assert f"changed: {POLICY}: number is 99 here and 7 in KFP" in output


def test_both_directions_are_listed(repository):
    edit(repository / CONFIG, "image_pull_policy = 7;", "pull_policy = 7;")
    failed, output = check(repository)
    assert "equality with KFP" in failed
    assert f'only in KFP: {POLICY} {{"number": 7' in output
    assert "only in proto/: field kfp_kubernetes.KubernetesExecutorConfig.pull_policy" in output


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        (SERVICE, "container = 5;", "container = 6;", "buf breaking"),
        ("proto/kfpod/v1/policy.proto", "string severity = 11;", "string severity = 99;", "buf breaking"),
        ("proto/kfpod/v1/extras.proto", "scheduler_name = 4;", "scheduler_name = 99;", "buf breaking"),
        (SERVICE, "container = 5;", "container  = 5;", "buf format"),
        (SERVICE, "  // The pipeline.\n", "", "buf lint"),
        (CONFIG, " [deprecated = true]", "", "equality with KFP"),
    ],
)
def test_each_check_fails_alone(repository, path, old, new, expected):
    edit(repository / path, old, new)
    assert check(repository)[0] == [expected]


def test_later_commits_do_not_hide_a_break(repository):
    edit(repository / SERVICE, "container = 5;", "container = 6;")
    commit(repository)
    commit(repository)
    assert check(repository)[0] == ["buf breaking"]
    assert check(repository, release="HEAD~1")[0] == []
