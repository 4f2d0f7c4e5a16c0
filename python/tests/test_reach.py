"""Which pipelines kfpod finds in Python, and what it says of the others."""

import json
import textwrap

import pytest
from test_python_files import HEAD, newest, project, python  # noqa: F401

# ruff: noqa: F811

BROKEN = """
@dsl.pipeline
def flow():
    kubernetes.add_node_selector(step(), "pool", "two words")  # <fault>
"""
FACTORY = f"def build(size=1):{textwrap.indent(BROKEN, '    ')}    return flow\n"
FOUND = [("invalid-setting", "fault")]
MAIN = 'import kfp, os\nif __name__ == "__main__":\n'


def main(*lines):
    return MAIN + "".join(f"    {line}\n" for line in lines)


def findings(project, *arguments):
    done = project.run("check", *arguments, "--format=json")
    return done.returncode, json.loads(done.stdout)["findings"]


def test_a_pipeline_is_found_wherever_the_import_keeps_it(project):
    assert project.write(FACTORY + "class All:\n    flows = [{'a': build()}]").check() == FOUND


@pytest.mark.parametrize(
    "rest",
    [
        main("kfp.compiler.Compiler().compile(build(), __file__.replace('.py', '.yaml'))", "print('done')"),
        main(
            "from kfp import Client",
            "client, made = None, build()",
            "client = Client(host=os.environ.get('HOST'))",
            "client.create_run_from_pipeline_func(made).wait_for_run_completion()",
        ),
        "def main():\n    kfp.compiler.Compiler().compile(build(), 'flow.yaml')\n" + main("main()"),
    ],
)
def test_a_main_block_that_only_compiles_and_submits_is_run(project, rest):
    assert project.write(FACTORY + rest).check() == FOUND
    assert [file.name for file in project.folder.iterdir()] == ["flow.py"]


@pytest.mark.parametrize(
    "effect",
    [
        "os.mkdir('made')",
        "deploy()",
        "import pathlib; pathlib.Path('made').touch()",
        "[open(name, 'w') for name in ['made']]",
    ],
)
def test_a_main_block_that_does_more_is_not_run_and_the_advice_works(newest, effect):
    block = main(effect, "kfp.compiler.Compiler().compile(build(), 'flow.yaml')")
    status, [finding] = findings(newest.write(f"{FACTORY}def deploy(): os.mkdir('made')\n{block}"), "flow.py")
    assert (status, finding["rule"], finding["message"].split()[-1]) == (2, "not-checked", "flow.py:build")
    assert newest.check("flow.py:build") == FOUND
    assert not (newest.folder / "made").exists()


def test_a_pipeline_that_is_reached_does_not_hide_one_that_is_not(newest):
    status, found = findings(newest.write(FACTORY + BROKEN), "flow.py")
    assert (status, [finding["rule"] for finding in found]) == (2, ["not-checked", "invalid-setting"])


def test_a_factory_of_another_module_does_not_pass_for_the_components_beside_it(newest):
    block = main("os.mkdir('made')", "kfp.compiler.Compiler().compile(build(), 'flow.yaml')")
    newest.write(FACTORY, "factory.py").write(f"from factory import build\n{block}")
    status, [finding] = findings(newest, "flow.py")
    assert (status, finding["rule"]) == (2, "not-checked")


def test_a_function_that_cannot_give_a_pipeline_is_refused(newest):
    newest.write("def needy(size): ...\ndef empty(): ...")
    assert "cannot call needy()" in newest.run("check", "flow.py:needy").stderr
    assert "empty() returns NoneType" in newest.run("check", "flow.py:empty").stderr


def test_a_notebook_is_read_without_its_magics_and_findings_have_cells(project):
    setup = "!touch made \\\n  too\npip install kfp\nif True:\n    %cd /\n"
    setup += "files = !ls\nrest = (7\n% 4)\nassert rest == 3"
    cells = [
        {"cell_type": "markdown", "source": "# It's a title"},
        {"cell_type": "code", "source": setup.replace("\n", "\r\n")},
        {"cell_type": "code", "source": ["%%bash\n", "touch made"]},
        {"cell_type": "code", "source": f"%%time{HEAD}".splitlines(keepends=True)},
        {"cell_type": "code", "source": BROKEN},
        {"cell_type": "code", "source": "from google.colab import auth\nauth.authenticate_user()"},
        {
            "cell_type": "code",
            "source": "import IPython\nIPython.Application.instance().kernel.do_shutdown(True)",
        },
    ]
    (project.folder / "flow.ipynb").write_text(json.dumps({"cells": cells}), encoding="utf-8-sig")
    status, [finding] = findings(project, "flow.ipynb")
    assert (status, finding["file"], finding["cell"], finding["line"]) == (1, "flow.ipynb", 5, 4)
    assert "flow.ipynb:cell 5:4:5" in project.run("check", "flow.ipynb").stdout
    assert "flow.ipynb" in project.run("check", ".").stderr
    assert not (project.folder / "made").exists()


def test_a_module_is_taken_wherever_a_file_is(newest):
    newest.write("", "shop/parts.py").write(
        "from kfp import dsl\nfrom .parts import step\n@dsl.pipeline\ndef daily():\n    step()",
        "shop/daily.py",
        head="",
    )
    newest.write("imagePullPolicy: Always", "config.yaml", head="")
    assert "name: daily-step" in newest.run("render", "-m", "shop.daily:daily").stdout
    newest.write(newest.run("set", "-m", "shop.daily", "config.yaml").stdout, "new.yaml", head="")
    assert (
        "+ spec.containers[main].imagePullPolicy" in newest.run("diff", "-m", "shop.daily", "new.yaml").stdout
    )
    assert "names no module" in newest.run("check", "-m", "shop.weekly.flow").stderr


def test_include_names_what_is_imported_with_no_argument_and_in_the_hook(newest):
    newest.write('include = ["flows/*.py", "flows/made.py:build"]', "kfpod.toml", head="")
    newest.write(FACTORY, "flows/made.py").write("", "flows/names.py", head="")
    newest.write(f"open('made', 'w')\n{BROKEN}", "deploy.py")
    assert newest.check("--backend=2.18.0") == FOUND
    assert "Did not check 1 Python file that defines pipelines: deploy.py." in newest.run("check").stdout
    assert newest.check("--only-pipelines", "--only-included", "deploy.py", "flows/made.py") == FOUND
    assert newest.run("check", "--only-pipelines", "--only-included", "deploy.py").returncode == 0
    assert not (newest.folder / "made").exists()
    refused = newest.write('include = ["flow/*.py"]', "kfpod.toml", head="").run("check")
    assert (refused.returncode, '"flow/*.py" under `include` matches no' in refused.stderr) == (2, True)


def test_a_component_alone_and_an_inner_pipeline_are_given_their_artifacts(newest):
    newest.write("""
        @dsl.component(base_image="python:3.11")
        def count(rows: dsl.Input[dsl.Dataset]):
            print(rows.path)

        @dsl.pipeline
        def inner(rows: dsl.Input[dsl.Dataset]):
            count(rows=rows)

        @dsl.pipeline
        def outer():
            inner(rows=dsl.importer("s3://lake/rows", dsl.Dataset).output)
    """)
    statuses = [
        findings(newest, f"flow.py{name}", "--backend=2.18.0")[0] for name in ("", ":count", ":inner")
    ]
    assert statuses == [0, 0, 1]


def test_code_that_needs_a_real_run_is_no_fault_but_a_later_pipeline_can_have_one(project):
    submit = "import kfp\nrun = kfp.Client().create_run_from_pipeline_func(flow)\n"
    assert project.write(f"{BROKEN}{submit}int(run.duration)").check() == FOUND
    later = "@dsl.pipeline\ndef later():\n    step(text=3)  # <call>"
    assert project.write(BROKEN + submit + later).check() == [("python-error", "call")]
