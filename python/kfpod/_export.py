"""Saves a site's pipeline versions and recurring runs, through the user's own client."""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from kfpod._binary import KfpodError

if TYPE_CHECKING:
    from kfp import Client

VERSION, RECURRING_RUN = ".kfp-version.json", ".kfp-recurring-run.json"
PAGE_SIZE = 50


def export(
    client: Client, folder: str | os.PathLike[str], *, namespaces: Sequence[str] | None = None
) -> list[Path]:
    """Saves each version and each recurring run as a file in `folder`, and returns the files.

    It takes the shared pipelines and what is in `namespaces`, by default the client's own namespace.
    The files replace those of an earlier export, and other files stay. If a request fails, the folder
    stays as it was.
    """
    if namespaces is None:
        namespaces = [client.get_user_namespace()]
    elif isinstance(namespaces, str):
        namespaces = [namespaces]
    folder = Path(folder)
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise KfpodError(f"{nearest} is not a folder")
    # A rename is atomic only within one file system, and `kfpod check` leaves out hidden folders.
    with tempfile.TemporaryDirectory(prefix=".kfpod-export-", dir=nearest) as staging:
        names = set()
        for name, document in _documents(client, [name for name in namespaces if name]):
            Path(staging, name).write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")
            names.add(name)
        folder.mkdir(parents=True, exist_ok=True)
        for name in names:
            os.replace(Path(staging, name), folder / name)
    for path in list(folder.iterdir()):
        if path.name.endswith((VERSION, RECURRING_RUN)) and path.name not in names:
            path.unlink()
    return [folder / name for name in sorted(names)]


def _documents(client: Client, namespaces: Sequence[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each file's name, and its content as the REST API spells it."""
    from kfp_server_api import ApiClient  # type: ignore[import-untyped]

    as_json = ApiClient().sanitize_for_serialization
    # Runs come first, so that a version which is uploaded meanwhile is not missing for its run.
    scopes: Sequence[str | None] = namespaces or [None]
    for namespace in scopes:
        for run in _items(client.list_recurring_runs, "recurring_runs", namespace=namespace):
            yield _file_name(run.display_name, run.recurring_run_id) + RECURRING_RUN, as_json(run)
    pipelines = {
        pipeline.pipeline_id: pipeline
        for namespace in (None, *namespaces)
        for pipeline in _items(client.list_pipelines, "pipelines", namespace=namespace)
    }
    for pipeline_id, pipeline in pipelines.items():
        for version in _items(client.list_pipeline_versions, "pipeline_versions", pipeline_id=pipeline_id):
            version_id = version.pipeline_version_id
            whole = version if version.pipeline_spec else client.get_pipeline_version(pipeline_id, version_id)
            # Only the pipeline has the namespace of its versions.
            home = {"namespace": pipeline.namespace} if pipeline.namespace else {}
            yield _file_name(pipeline.display_name, version_id) + VERSION, {**home, **as_json(whole)}


def _items(list_page: Callable[..., Any], field: str, **arguments: str | None) -> Iterator[Any]:
    token, seen = "", set()
    while token not in seen:
        seen.add(token)
        page = list_page(page_token=token, page_size=PAGE_SIZE, **arguments)
        yield from getattr(page, field) or []
        token = page.next_page_token
        if not token:
            return
    raise KfpodError(f"the server's list of {field.replace('_', ' ')} repeats a page, so it has no end")


def _file_name(display_name: str | None, identifier: str) -> str:
    """The id keeps the names apart, and neither part can name another folder or a hidden file."""
    words = re.sub(r"[^a-z0-9]+", "-", (display_name or "").lower())[:60].strip("-")
    return f"{words or 'unnamed'}.{quote(identifier, safe='')}"
