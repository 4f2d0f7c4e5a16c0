"""An API server on loopback that has what the examples of the cluster rules speak of.

It runs KFP 2.17.0. Its namespace `team` has three secrets, a policy of at most 16 CPUs for a container,
and a quota of 24 for all requests.
The context `viewer` may not create pods.
"""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

NAMESPACE = "/api/v1/namespaces/team"


class Handler(BaseHTTPRequestHandler):
    labels: dict[str, str]

    def do_GET(self) -> None:
        quota = {"metadata": {"name": "cpus"}, "spec": {"hard": {"requests.cpu": "24"}}}
        container = {"name": "ml-pipeline-api-server", "image": "kfp-api-server:2.17.0"}
        objects = {
            "/apis/apps/v1/namespaces/kubeflow/deployments/ml-pipeline": {
                "metadata": {"name": "ml-pipeline", "namespace": "kubeflow"},
                "spec": {"selector": {}, "template": {"spec": {"containers": [container]}}},
            },
            NAMESPACE: {"metadata": {"name": "team", "labels": self.labels}},
            f"{NAMESPACE}/resourcequotas": {"metadata": {}, "items": [quota]},
            f"{NAMESPACE}/secrets/lake-login": {"metadata": {}, "data": {"token": ""}},
            f"{NAMESPACE}/secrets/regcred": {"metadata": {}},
            f"{NAMESPACE}/secrets/mlpipeline-minio-artifact": {
                "metadata": {},
                "data": {"accesskey": "", "secretkey": ""},
            },
        }
        found = objects.get("/" + self.path.split("?")[0].split("/", 2)[2])
        if self.path.split("?")[0].endswith("/version"):
            fields = "buildDate compiler gitCommit gitTreeState gitVersion goVersion platform"
            self.answer(200, dict.fromkeys(fields.split(), "") | {"major": "1", "minor": "33"})
        elif found:
            self.answer(200, found)
        else:
            self.refuse(404, "not found")

    def do_POST(self) -> None:
        pod = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        limits = [each.get("resources", {}).get("limits", {}) for each in pod["spec"]["containers"]]
        if self.path.startswith("/viewer"):
            self.refuse(403, 'pods is forbidden: User "viewer" cannot create resource "pods"')
        elif any(limit.get("cpu", "").isdigit() and int(limit["cpu"]) > 16 for limit in limits):
            self.refuse(403, "pods is forbidden: a container may have at most 16 CPUs")
        else:
            self.answer(201, pod)

    def refuse(self, code: int, message: str) -> None:
        self.answer(code, {"kind": "Status", "status": "Failure", "code": code, "message": message})

    def answer(self, code: int, value: dict[str, Any]) -> None:
        body = json.dumps(value).encode()
        self.send_response(code)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def fake_cluster(folder: Path, labels: dict[str, str]) -> Iterator[Path]:
    """Serves a namespace with these labels, and gives the path of its kubeconfig."""
    with ThreadingHTTPServer(("127.0.0.1", 0), type("Labelled", (Handler,), {"labels": labels})) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            url, names = f"http://127.0.0.1:{server.server_port}", ("developer", "viewer")
            config = {
                "current-context": "developer",
                "clusters": [{"name": name, "cluster": {"server": f"{url}/{name}"}} for name in names],
                "contexts": [{"name": n, "context": {"cluster": n, "namespace": "team"}} for n in names],
            }
            (folder / "kubeconfig").write_text(json.dumps(config))
            yield folder / "kubeconfig"
        finally:
            server.shutdown()
