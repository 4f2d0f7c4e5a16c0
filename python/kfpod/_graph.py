"""Draws a pipeline, and shows the picture in a notebook."""

from __future__ import annotations

import html
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from kfpod._binary import KfpodError, KfpodWarning
from kfpod._commands import Backends, File, Params, Pipeline, execute
from kfpod._site import Site, site_flags

if TYPE_CHECKING:
    from typing_extensions import Unpack

Format = Literal["svg", "html", "mermaid", "json"]


@dataclass(frozen=True, repr=False)
class Graph:
    """What `kfpod graph` printed. A notebook shows it as a picture."""

    text: str
    format: Format

    def save(self, path: File) -> None:
        """Writes the text to a file, as UTF-8."""
        Path(path).write_bytes(self.text.encode())

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<kfpod.Graph as {self.format}, {len(self.text)} characters>"

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        if self.format == "svg":
            return {"image/svg+xml": self.text}
        if self.format == "html":
            # The frame keeps the page's style and keys apart from the notebook's.
            frame = 'title="Pipeline" sandbox="allow-scripts" style="width: 100%; height: 640px; border: 0"'
            return {"text/html": f'<iframe {frame} srcdoc="{html.escape(self.text)}"></iframe>'}
        return {"text/markdown": f"```{self.format}\n{self.text}```"}


def graph(
    pipeline: Pipeline,
    *,
    format: Format = "svg",
    backend: Backends = None,
    params: Params | None = None,
    policy: File | None = None,
    namespace: str | None = None,
    tasks: Sequence[str] = (),
    **site: Unpack[Site],
) -> Graph:
    """Draws the run with its findings, or only the `tasks` with these paths, names or globs."""
    flags = {"backend": backend, "policy": policy, "namespace": namespace, "task": tasks, "format": format}
    status, result, messages = execute("graph", [pipeline], params, {**flags, **site_flags(site)})
    if status != 0:
        raise KfpodError(messages or f"kfpod ended with the status {status}")
    if any(not line.startswith("note:") for line in messages.splitlines()):
        warnings.warn(messages, KfpodWarning, stacklevel=2)
    return Graph(result.decode(), format)
