"""Commands on a Python file, with the oldest SDK and the newest.

A comment `# <NAME>` marks the line that a finding has to name.
"""

import json
import os
import subprocess
import sys
import textwrap

import pytest

HEAD = """
from kfp import dsl, kubernetes

@dsl.component(base_image="python:3.11")
def step(text: str = "") -> str:
    return text
"""


@pytest.fixture(params=["newest", "oldest"])
def python(request):
    path = sys.executable if request.param == "newest" else os.environ.get("OLD_SDK_PYTHON")
    if not path:
        pytest.fail("OLD_SDK_PYTHON must name a Python with kfp 2.5.0; run `make test-python`", pytrace=False)
    return path


class Project:
    def __init__(self, binary, folder, python):
        self.binary, self.folder, self.python = binary, folder, python

    def write(self, source, name="flow.py", head=HEAD):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(head + textwrap.dedent(source), encoding="utf-8")
        return self

    def run(self, *arguments):
        environment = os.environ | {"KFPOD_PYTHON": str(self.python)}
        return subprocess.run(
            [self.binary, *arguments], cwd=self.folder, env=environment, capture_output=True, text=True
        )

    def mark(self, place):
        line = (self.folder / place["file"]).read_text(encoding="utf-8").splitlines()[place["line"] - 1]
        return line.partition("# <")[2].rstrip(">") or line

    def check(self, *arguments):
        """The rule of each finding, and the marks of its places."""
        done = self.run("check", *(arguments or ["flow.py"]), "--format=json")
        assert "Traceback" not in done.stderr
        found = json.loads(done.stdout)["findings"]
        places = ([finding, finding["origin"], finding["taskLocation"]] for finding in found)
        marks = (dict.fromkeys(self.mark(place) for place in each if place) for each in places)
        return [(finding["rule"], *own) for finding, own in zip(found, marks, strict=True)]


@pytest.fixture
def project(binary, tmp_path, python):
    return Project(binary, tmp_path, python)


@pytest.fixture
def newest(binary, tmp_path):
    return Project(binary, tmp_path, sys.executable)


def test_a_setting_points_at_its_call_through_groups_helpers_and_inner_pipelines(project):
    project.write(
        """
        from kfp import kubernetes

        def mount(task):
            kubernetes.use_secret_as_volume(task, "fine", "/a")
            kubernetes.use_secret_as_volume(task, "db.creds", "/b")  # <helper>
        """,
        "helpers.py",
        head="",
    )
    project.write("""
        from helpers import mount

        @dsl.pipeline
        def inner():
            task = step()  # <inner task>
            kubernetes.add_node_selector(task, "pool", "two words")  # <selector>

        @dsl.pipeline
        def outer(choice: str = "a"):
            with dsl.ExitHandler(step()):
                with dsl.If(choice == "a"):
                    mount(step())  # <branch task>
                with dsl.Else():
                    step()
            with dsl.ParallelFor(["x", "y"]) as item:
                task = step(text=item)  # <loop task>
                (task.set_env_variable("GOOD", "1")
                     .set_env_variable("A=B", "2")  # <variable>
                     .set_memory_limit("1G"))
            inner()
            inner()

        if __name__ == "__main__":
            raise RuntimeError
        print("{not json")
    """)
    assert project.check() == [
        ("invalid-setting", "selector", "inner task"),
        ("invalid-setting", "variable", "loop task"),
        ("invalid-volume-name", "helper", "branch task"),
    ]


def test_an_exception_is_a_finding_on_the_users_line(project):
    project.write("""
        @dsl.pipeline
        def flow():
            step(text=3)  # <call>
    """)
    assert project.check() == [("python-error", "call")]
    assert project.run("check", "flow.py").returncode == 1


def test_settings_of_an_importer_are_reported_as_dropped(project):
    project.write("""
        @dsl.pipeline
        def flow():
            source = dsl.importer("s3://lake/rows", dsl.Dataset)  # <importer>
            kubernetes.add_node_selector(source, "pool", "cpu")  # <selector>
    """)
    assert project.check() == [("dropped-by-sdk", "selector", "importer")]


def test_the_other_losses_of_the_sdk_are_reported(newest):
    newest.write("""
        @dsl.pipeline
        def flow(a: dict = {}, b: dict = {}):
            task = step()  # <task>
            kubernetes.add_node_affinity_json(task, a)  # <first>
            kubernetes.add_node_affinity_json(task, b)
            late = {"key": "spot", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 9}
            kubernetes.add_toleration_json(task, late)  # <seconds>
    """)
    dropped = [found for found in newest.check() if found[0] == "dropped-by-sdk"]
    assert dropped == [("dropped-by-sdk", "first", "task"), ("dropped-by-sdk", "seconds", "task")]


def test_a_default_an_image_and_a_policy_have_their_places(newest):
    newest.write("rules:\n- name: pinned\n  forbid: {images: ['*:latest']}  # <rule>\n", "site.yaml", head="")
    newest.write("""
        @dsl.component(base_image="python")  # <image>
        def unpinned(): ...

        @dsl.pipeline
        def flow(
            other: str = "é",
            secret: str = "db.creds",  # <default>
        ):
            task = unpinned()  # <task>
            step(text=other)
            kubernetes.use_secret_as_volume(task, secret, "/db")  # <call>
    """)
    assert newest.check("flow.py", "--policy=site.yaml") == [
        ("policy/pinned", "image", "rule", "task"),
        ("invalid-volume-name", "call", "default", "task"),
    ]
    for name in ("human", "github", "sarif", "gitlab", "junit"):
        report = newest.run("check", "flow.py", f"--format={name}").stdout
        assert "flow.py" in report
        assert ("flow.py:18:5" if name == "human" else "18") in report


def test_each_of_kfpods_own_settings_has_its_line(newest):
    newest.write("""
        import kfpod

        @dsl.pipeline
        def flow():
            task = step()  # <task>
            kfpod.add_pod_affinity(task, "two words", {"a": "b"})  # <affinity>
            kfpod.add_pod_anti_affinity(task, "zone", {"a": "b"})
            kfpod.set_runtime_class(task, "Nvidia")  # <class>
            kfpod.set_priority_class(task, "batch")
    """)
    denied = [found for found in newest.check() if found[0] == "denied-by-webhook"]
    assert denied == [("denied-by-webhook", "affinity", "task"), ("denied-by-webhook", "class", "task")]


def test_one_of_several_pipelines_is_chosen_by_name(newest):
    newest.write("""
        @dsl.pipeline(name="the-first")
        def first(secret: str = "fine"):
            kubernetes.use_secret_as_volume(step(), secret, "/a")  # <first>

        @dsl.pipeline
        def second():
            step()
    """)
    assert [found[:2] for found in newest.check("flow.py", "-p", "secret=a.b")] == [
        ("invalid-volume-name", "first")
    ]
    refused = newest.run("render", "flow.py")
    assert (refused.returncode, "has the pipelines first, second; choose one" in refused.stderr) == (2, True)
    assert "name: the-first-step" in newest.run("render", "flow.py:first").stdout
    assert 'has no pipeline "third", but has first, second' in newest.run("check", "flow.py:third").stderr


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("def broken(:  # <here>", "SyntaxError"),
        ("import sys\nsys.exit(3)  # <here>", "SystemExit: 3"),
        ("import json\njson.loads('{')  # <here>", "JSONDecodeError"),
        ("@dsl.pipeline  # <here>\ndef empty(): ...", "Task is missing"),
    ],
)
def test_any_failure_of_the_import_is_told(newest, source, said):
    [finding] = json.loads(newest.write(source).run("check", "flow.py", "--format=json").stdout)["findings"]
    assert (finding["rule"], newest.mark(finding), said in finding["message"]) == (
        "python-error",
        "here",
        True,
    )


def test_a_module_of_a_package_is_imported_as_one(newest):
    newest.write("", "flows/__init__.py", head="").write("", "flows/parts.py").write(
        "raise SystemExit", "json.py", head=""
    )
    newest.write(
        "from kfp import dsl\nfrom .parts import step\n@dsl.pipeline\ndef flow():\n    step()",
        "flows/main.py",
        head="",
    )
    newest.write("imagePullPolicy: Always", "config.yaml", head="")
    assert "imagePullPolicy: Always" in newest.run("set", "flows/main.py", "config.yaml").stdout


def test_a_file_in_a_folder_is_never_imported(newest):
    done = newest.write("open('imported', 'w')").run("check", ".")
    assert (done.returncode, (newest.folder / "imported").exists()) == (2, False)


def test_a_missing_sdk_is_a_clear_message(binary, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    done = Project(binary, tmp_path, tmp_path / "bare/bin/python").write("").run("check", "flow.py")
    assert done.returncode == 2
    assert "No module named 'kfp'; install it with `pip install kfp" in done.stderr


def test_a_finding_about_a_whole_setting_points_at_its_first_call(newest):
    newest.write("""
        @dsl.pipeline
        def flow():
            task = step()  # <task>
            kubernetes.add_toleration(task, key="a", operator="Exists")  # <first>
            kubernetes.add_toleration(task, key="b", operator="Exists")
    """)
    assert newest.check("flow.py", "--backend=2.0.5") == [("unsupported-field", "first", "task")]


def test_a_file_that_compiles_and_submits_does_neither_and_its_arguments_are_checked(project):
    (project.folder / "flow.yaml").write_text("# Edited by hand.\n")
    project.write("""
        import os, kfp
        from kfp import compiler, registry

        @dsl.pipeline
        def flow(secret: str = "lake"):
            step(text=secret).set_cpu_limit("1")

        compiler.Compiler().compile(flow, "flow.yaml")
        assert "comp-step" in open("flow.yaml").read()
        registry.RegistryClient("https://127.0.0.1:1").upload_pipeline("flow.yaml")
        client = kfp.Client(host="http://127.0.0.1:1")
        run = client.create_run_from_pipeline_package("flow.yaml", arguments={"secret": "{{item.name}}"})
        while client.get_run(run.run_id).state != "SUCCEEDED":
            pass
        os.remove("flow.yaml")
    """)
    result = project.run("check", "flow.py", "--format", "json")
    assert [finding["rule"] for finding in json.loads(result.stdout)["findings"]] == ["argo-template"]
    assert (project.folder / "flow.yaml").read_text() == "# Edited by hand.\n"
    assert sorted(os.listdir(project.folder)) == ["flow.py", "flow.yaml"]


def test_nothing_runs_locally_or_on_vertex(project):
    vertex = "class PipelineJob:\n    def __init__(self, template_path): 1 / 0\n    def submit(self): 1 / 0\n"
    (project.folder / "google").mkdir()
    (project.folder / "google/cloud").mkdir()
    project.write(vertex, "google/cloud/aiplatform.py", head="def init(): 1 / 0\n").write("""
        import google, kfp
        google.__path__ = [*google.__path__, "google"]
        import google.cloud
        google.cloud.__path__ = ["google/cloud"]
        from google.cloud import aiplatform

        @dsl.pipeline
        def flow():
            step()

        aiplatform.init()
        aiplatform.PipelineJob(template_path="flow.yaml").submit()
        if kfp.__version__ != "2.5.0":
            from kfp import local
            local.init(local.SubprocessRunner())
        print(step(text="a").output, flow().outputs["none"])
    """)
    result = project.run("check", "flow.py")
    assert result.returncode == 0, result.stdout + result.stderr
    assert sorted(os.listdir(project.folder)) == ["flow.py", "google"]


def test_a_file_that_ends_python_does_not_pass_and_its_processes_end_too(project):
    project.write("""
        import concurrent.futures, multiprocessing, os
        pool = concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
        print(pool.submit(os.getpid).result(), flush=True)
        os._exit(0)
    """)
    result = project.run("check", "flow.py")
    assert (result.returncode, "ended Python while it was imported" in result.stderr) == (2, True)
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", result.stderr.split()[0]], capture_output=True, text=True
    )
    assert state.stdout.strip()[:1] in ("", "Z")


def test_the_name_of_a_loops_item_is_not_its_field(project):
    project.write("""
        @dsl.pipeline
        def flow(beds: list = [{"name": "roses", "label": "red"}]):
            with dsl.ParallelFor(beds) as bed:
                step(text=f"bed {bed.label}")
                step(text=f"bed {bed.name}")  # <name>
    """)
    assert [found for found in project.check() if found[0] == "dropped-by-sdk"] == [
        ("dropped-by-sdk", "name")
    ]
