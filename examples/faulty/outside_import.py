"""Compiles, and fails in its task, because an import stands outside the function."""

import json

from kfp import dsl


@dsl.component(base_image="python:3.12")
def describe(table: str) -> str:
    return json.dumps({"table": table})


@dsl.pipeline(name="churn")
def churn(table: str = "customers") -> None:
    describe(table=table)
