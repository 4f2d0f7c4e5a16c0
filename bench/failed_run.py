"""The saved objects of a large run in which every iteration of a loop failed."""

import base64
import gzip
import json
from typing import Any

TEMPLATE = "system-container-impl"


def objects(pods: int) -> str:
    """A List as kubectl prints it. Each pod has 12 KB of arguments and variables, as KFP's have."""
    main = {"name": "main", "image": "trainer:1", "resources": {"limits": {"memory": "1Gi"}}}
    patch = json.dumps({"containers": [{**main, "args": ["x" * 4000]}]})
    variables = [{"name": f"VARIABLE_{index}", "value": "x" * 200} for index in range(40)]
    ended = {"terminated": {"reason": "OOMKilled", "exitCode": 137}}
    nodes: dict[str, Any] = {}
    items: list[Any] = []
    for index in range(pods):
        name = f"sweep.root.for-loop-1.iteration-iterations({index}:{index}).iteration-item.train.executor"
        pod = f"sweep-{TEMPLATE}-{index}"
        nodes[f"sweep-{index}"] = {
            "name": name,
            "type": "Pod",
            "templateName": TEMPLATE,
            "phase": "Failed",
            "message": "main: OOMKilled (exit code 137)",
            "inputs": {"parameters": [{"name": "pod-spec-patch", "value": patch}]},
        }
        metadata = {
            "name": pod,
            "labels": {"workflows.argoproj.io/workflow": "sweep"},
            "annotations": {"workflows.argoproj.io/node-name": name},
        }
        spec = {"containers": [{**main, "args": ["x" * 4000], "env": variables}]}
        status = {"phase": "Failed", "containerStatuses": [{"name": "main", "state": ended}]}
        items.append({"kind": "Pod", "metadata": metadata, "spec": spec, "status": status})
        for reason in ("Scheduled", "Pulled", "Created", "Started"):
            subject = {"kind": "Pod", "name": pod}
            items.append({"kind": "Event", "involvedObject": subject, "reason": reason, "message": "x" * 80})
    compressed = base64.b64encode(gzip.compress(json.dumps(nodes).encode())).decode()
    status = {"phase": "Failed", "compressedNodes": compressed}
    items.append({"kind": "Workflow", "metadata": {"name": "sweep"}, "status": status})
    return json.dumps({"kind": "List", "items": items}, indent=4)
