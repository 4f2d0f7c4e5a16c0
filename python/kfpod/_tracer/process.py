"""The process that the binary starts for one file."""

from __future__ import annotations

import json
import os
import signal
import sys
import threading

from .importing import trace_request
from .places import Json


def end_with_kfpod() -> None:
    """Ends this process, and all that the file starts, when kfpod closes standard input or dies."""
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if sys.platform == "win32":
        threading.Thread(target=lambda: os.read(lifeline, 1) or os._exit(1), daemon=True).start()
        return
    os.setsid()
    # A process, since a thread could not run while the file holds the interpreter's lock.
    if os.fork() == 0:
        os.closerange(1, 3)
        os.read(lifeline, 1)
        os.killpg(0, signal.SIGKILL)


def main(request: Json) -> None:
    end_with_kfpod()
    started = os.getpid()
    # What the file prints, also from a child process, goes to standard error.
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as result:
        os.dup2(2, 1)
        print('"started"', file=result, flush=True)
        trace = trace_request(request)
        if os.getpid() == started:
            print(json.dumps(trace), file=result)
    sys.stdout.flush()
    sys.stderr.flush()
    # A thread that the file started is not waited for.
    os._exit(0)
