"""`kfpod.graph`, and the picture in the README."""

import json
import os
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from conftest import ROOT
from kfp import dsl, kubernetes

import kfpod


@dsl.component(base_image="python:3.12")
def step(text: str = "") -> str:
    return text


@dsl.pipeline
def inner():
    step()


@dsl.pipeline
def every_kind(word: str = "no"):
    with dsl.ExitHandler(step()):
        claim = kubernetes.CreatePVC(pvc_name="data", access_modes=["ReadWriteOnce"], size="1Gi")
        dsl.importer("gs://lake/table", dsl.Dataset)
        with dsl.If(word == "<b>&\ufffe"), dsl.ParallelFor([1, 2]):
            inner().after(claim)


def test_the_readmes_picture_is_fresh():
    picture = ROOT / "docs/pictures/churn.svg"
    drawn = kfpod.graph(picture.with_suffix(".py"))
    if os.environ.get("KFPOD_REGENERATE"):
        drawn.save(picture)
    assert picture.read_text(encoding="utf-8") == drawn.text, "run this test with KFPOD_REGENERATE=1"
    assert ">if profile-drift == 'high'</text>" in drawn.text


def test_each_construct_of_the_sdk_has_its_kind():
    nodes = json.loads(kfpod.graph(every_kind, format="json").text)["nodes"]
    loop = "exit-handler-1/condition-2/for-loop-4"
    assert {node["task"]: (node["kind"], node["skipped"]) for node in nodes} == {
        "step": ("task", False),
        "exit-handler-1": ("exit-handler", False),
        "exit-handler-1/createpvc": ("claim", False),
        "exit-handler-1/importer": ("importer", False),
        "exit-handler-1/condition-2": ("branch", True),
        loop: ("loop", True),
        f"{loop}[*]/inner": ("pipeline", True),
        f"{loop}[*]/inner/step": ("task", True),
    }


def test_a_notebook_gets_a_picture_whose_text_stays_text():
    svg = ElementTree.fromstring(kfpod.graph(every_kind)._repr_mimebundle_()["image/svg+xml"])
    assert r"if word == '<b>&\u{fffe}'" in [text.text for text in svg.findall(".//{*}text")]


def test_a_notebook_gets_the_page_in_a_frame():
    tags = []

    class Tags(HTMLParser):
        def handle_starttag(self, tag, attrs):
            tags.append((tag, dict(attrs)["srcdoc"]))

    page = kfpod.graph(inner, format="html")
    Tags().feed(page._repr_mimebundle_()["text/html"])
    assert tags == [("iframe", page.text)]


def test_a_refusal_is_an_error():
    with pytest.raises(kfpod.KfpodError, match='no task that matches "stop"'):
        kfpod.graph(inner, tasks=["stop"])
