"""A notebook's code cells, as plain Python with the same lines."""

from __future__ import annotations

import ast
import json
import linecache
import re
import textwrap
from pathlib import Path

from .places import Refused, cell_file

# A magic, a shell line or a request for help, with the assignment of its result.
IPYTHON = re.compile(
    r"(?P<start>\s*(?P<target>[\w.,\s]+=\s*)?)"
    r"(?:%time\s+(?P<timed>.*)|[%!?].*|[\w.]+\?\??\s*|(?:pip|conda|cd|ls|cat|env|mkdir)\s.*)"
)
# The cell magics whose body is Python that runs in the notebook.
PYTHON_MAGICS = ("%%time", "%%capture", "%%prun")


def read_cells(path: Path) -> dict[str, str]:
    """The Python of each code cell, by the name under which `linecache` then has it."""
    try:
        notebook = json.loads(path.read_bytes())
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python")
        sources = {
            cell_file(path, number): "".join(cell["source"])
            for number, cell in enumerate(notebook["cells"], 1)
            if cell["cell_type"] == "code"
            and cell.get("metadata", {}).get("vscode", {}).get("languageId", "python") == "python"
        }
    except (ValueError, RecursionError) as error:
        raise Refused(f"is no notebook, since it is not JSON: {error}") from None
    except (AttributeError, KeyError, TypeError):
        raise Refused("is no notebook of format 4; open it in Jupyter and save it") from None
    if "python" not in str(language).lower():
        raise Refused(f"is a notebook for {language}, and not for Python")
    cells = {file: to_python(source) for file, source in sources.items()}
    for file, source in cells.items():
        # The SDK reads a component's source from here. An entry without a time is never dropped.
        linecache.cache[file] = (len(source), None, [f"{line}\n" for line in source.split("\n")], file)
    return cells


def to_python(source: str) -> str:
    lines = textwrap.dedent(re.sub(r"\r\n?", "\n", source)).split("\n")
    first = next((line for line in lines if line.strip() and not line.startswith("#")), "")
    if first.startswith("%%") and first.split()[0] not in PYTHON_MAGICS:
        return ""
    # Only the parser can tell a magic from a line of a string, or from a `%` that continues a sum.
    while (fault := faulty_line(lines)) is not None:
        matches = ((index, IPYTHON.fullmatch(lines[index])) for index in reversed(range(fault)))
        index, magic = next(((index, match) for index, match in matches if match), (0, None))
        if magic is None:
            break
        is_continued = lines[index].endswith("\\") and not magic["timed"]
        lines[index] = magic["start"] + (magic["timed"] or ('["not-run"]' if magic["target"] else "pass"))
        while is_continued and (index := index + 1) < len(lines):
            is_continued, lines[index] = lines[index].endswith("\\"), ""
    return "\n".join(lines)


def faulty_line(lines: list[str]) -> int | None:
    try:
        ast.parse("\n".join(lines))
    except SyntaxError as error:
        return min(error.lineno or 1, len(lines))
    return None
