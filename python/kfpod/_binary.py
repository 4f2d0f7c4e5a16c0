"""Finds and runs the `kfpod` binary."""

from __future__ import annotations

import functools
import importlib.metadata
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence


class KfpodError(Exception):
    """kfpod refused its input. The message is what the command printed."""


class KfpodWarning(UserWarning):
    """What the command printed beside its result."""


@functools.cache
def installed_binary() -> str | None:
    try:
        files = importlib.metadata.files("kfpod") or []
    except importlib.metadata.PackageNotFoundError:
        return None
    paths = (str(file.locate()) for file in files if file.name in ("kfpod", "kfpod.exe"))
    return next(filter(os.path.isfile, paths), None)


def run(arguments: Sequence[str], stdin: bytes = b"") -> tuple[int, bytes, str]:
    """The exit status, the result and the messages."""
    binary = os.environ.get("KFPOD") or installed_binary() or shutil.which("kfpod")
    if not binary:
        raise KfpodError("the kfpod binary was not found: install the wheel, or set KFPOD to its path")
    environment = {"KFPOD_PYTHON": sys.executable, **os.environ}
    done = subprocess.run(
        [binary, *arguments], input=stdin, capture_output=True, env=environment, check=False
    )
    return done.returncode, done.stdout, done.stderr.decode(errors="replace").strip()
