"""`kfpod.export`, with the SDK's client and a server that pages as KFP's does."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import kfp
import kfp_server_api
import pytest

import kfpod

pytestmark = pytest.mark.filterwarnings("ignore:This client only works with")

SECRET = {"secret": {"parameterType": "STRING", "defaultValue": "lake"}}
PASSED = {"secret": {"componentInputParameter": "secret"}}
TASK = {"taskInfo": {"name": "train"}, "componentRef": {"name": "train"}, "inputs": {"parameters": PASSED}}
CONFIG = {"secretAsVolume": [{"secretNameParameter": PASSED["secret"], "mountPath": "/login"}]}
SPEC = {
    "pipeline_spec": {
        "schemaVersion": "2.1.0",
        "pipelineInfo": {"name": "training"},
        "root": {"inputDefinitions": {"parameters": SECRET}, "dag": {"tasks": {"train": TASK}}},
        "components": {"train": {"executorLabel": "train", "inputDefinitions": {"parameters": SECRET}}},
        "deploymentSpec": {"executors": {"train": {"container": {"image": "a:1", "command": ["run"]}}}},
    },
    "platform_spec": {"platforms": {"kubernetes": {"deploymentSpec": {"executors": {"train": CONFIG}}}}},
}


def recurring_run(number, secret):
    return {
        "recurring_run_id": f"r{number}",
        "display_name": f"../Night {number}",
        "pipeline_version_reference": {"pipeline_id": "p2", "pipeline_version_id": "p2-v2"},
        "runtime_config": {"parameters": {"secret": secret}},
    }


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        path, query = url.path.split("/")[3:], parse_qs(url.query)
        start = int(query.get("page_token", ["0"])[0])

        def page(field, items):
            token = str(start + 2) if start + 2 < len(items) else ""
            return {field: items[start : start + 2], "total_size": len(items), "next_page_token": token}

        def version(name):
            return {"pipeline_id": path[1], "pipeline_version_id": name, "created_at": "2025-01-01T00:00:00Z"}

        if path == ["pipelines"] and "namespace" in query:
            body = page("pipelines", [{"pipeline_id": "own", "namespace": query["namespace"][0]}])
        elif path == ["pipelines"]:
            body = page("pipelines", [{"pipeline_id": f"p{n}", "display_name": "same"} for n in range(3)])
        elif path == ["recurringruns"]:
            body = page("recurringRuns", self.server.runs)
        elif path[-1] == "versions":
            body = page("pipeline_versions", [version(f"{path[1]}-v{n}") for n in range(3)])
        elif "versions" in path:
            body = {**version(path[3]), "pipeline_spec": SPEC}
        else:
            body = {"multi_user": False}
        self.send_response(403 if path[-1] == self.server.refused else 200)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def site(monkeypatch, tmp_path):
    monkeypatch.setattr(kfp.Client, "_LOCAL_KFP_CONTEXT", str(tmp_path / "no-context.json"))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "no-kubeconfig"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.runs = [recurring_run(0, "lake"), recurring_run(1, "pond"), recurring_run(2, "Bad_Name")]
        server.refused = None
        threading.Thread(target=server.serve_forever, daemon=True).start()
        server.client = kfp.Client(host=f"http://127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


def test_every_page_is_saved_and_checked(site, tmp_path):
    files = kfpod.export(site.client, tmp_path / "a" / "site")
    assert len(files) == 12
    assert sorted((tmp_path / "a" / "site").iterdir()) == files
    [error] = kfpod.check(tmp_path / "a" / "site", backend="2.17.0").errors
    assert error.file.endswith("night-2.r2.kfp-recurring-run.json")
    assert "Bad_Name" in error.message

    report = kfpod.diff(tmp_path / "a" / "site", backend="2.17.0", to_backend="2.5.0")
    assert report.compared == 12
    assert report.still_fails == [f'{error.file}: recurring run "../Night 2" (r2)']
    [dropped] = [own for own in report.changes if own.path == "spec.securityContext.seccompProfile"]
    assert (dropped.new, len(dropped.pipelines)) == (None, 12)


def test_a_version_has_the_namespace_of_its_pipeline(site, tmp_path):
    assert len(kfpod.export(site.client, tmp_path, namespaces=["vision"])) == 15
    assert json.loads((tmp_path / "unnamed.own-v0.kfp-version.json").read_text())["namespace"] == "vision"


def test_an_export_replaces_only_the_last_one(site, tmp_path):
    (tmp_path / "mine.json").write_text("{}")
    kfpod.export(site.client, tmp_path)
    site.runs.pop()
    files = kfpod.export(site.client, tmp_path)
    assert len(files) == 11
    assert set(tmp_path.iterdir()) == {*files, tmp_path / "mine.json"}


def test_a_failed_request_changes_nothing(site, tmp_path):
    kfpod.export(site.client, tmp_path / "old")
    before = sorted(tmp_path.rglob("*"))
    site.runs, site.refused = [recurring_run(9, "lake")], "p2-v2"
    for name in ("old", "new"):
        with pytest.raises(kfp_server_api.ApiException):
            kfpod.export(site.client, tmp_path / name)
    assert sorted(tmp_path.rglob("*")) == before
