"""The settings of a site that the functions share as keywords."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from typing import Any, TypedDict


class Site(TypedDict, total=False):
    """Each is the command's flag of that name. What is not given comes from `kfpod.toml`."""

    service_account: str | None
    limit_range: str | os.PathLike[str] | None
    default_run_as_user: int | None
    default_run_as_group: int | None
    default_run_as_non_root: bool | None
    default_host_users: bool | None
    workspace_access_modes: Sequence[str] | None
    workspace_storage_class: str | None


def site_flags(site: Site) -> dict[str, Any]:
    for name in site:
        if name not in Site.__annotations__:
            raise TypeError(f"got an unexpected keyword argument {name!r}")
    return {
        name.replace("_", "-"): json.dumps(value) if isinstance(value, int) else value
        for name, value in site.items()
    }
