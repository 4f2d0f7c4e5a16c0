"""An API server on loopback that has what the examples of the cluster rules speak of.

Its namespace `team` has two secrets, a limit of 16 CPUs for a container, and a quota of 24 for all requests.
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
        objects = {
            "": {"metadata": {"name": "team", "labels": self.labels}},
            "/resourcequotas": {"metadata": {}, "items": [quota]},
            "/secrets/lake-login": {"metadata": {}, "data": {"token": ""}},
            "/secrets/regcred": {"metadata": {}},
        }
        found = objects.get(self.path.split("?")[0].partition(NAMESPACE)[2])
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
            self.refuse(403, "pods is forbidden: maximum cpu usage per Container is 16")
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
