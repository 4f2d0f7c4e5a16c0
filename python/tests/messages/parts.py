"""The components and the inner pipelines that the cases of test_messages.py call."""

from typing import Optional

from kfp import dsl, kubernetes

IMAGE = "python:3.12"


@dsl.component(base_image=IMAGE)
def train(data: str = "") -> str:
    return data


@dsl.component(base_image=IMAGE)
def export(data: dsl.Output[dsl.Dataset]): ...


@dsl.component(base_image=IMAGE)
def score(data: dsl.Input[dsl.Dataset]): ...


@dsl.component(base_image=IMAGE)
def merge(parts: dsl.Input[list[dsl.Dataset]]): ...


@dsl.component(base_image=IMAGE)
def compare(results: list): ...


@dsl.component(base_image=IMAGE)
def need(data: str): ...


@dsl.component(base_image=IMAGE)
def pair(first: str, second: str): ...


@dsl.component(base_image=IMAGE)
def report(status: dsl.PipelineTaskFinalStatus): ...


@dsl.component(base_image=IMAGE, task_config_passthroughs=[dsl.TaskConfigField.KUBERNETES_TOLERATIONS])
def launch(config: dsl.TaskConfig): ...


@dsl.container_component
def echo(word: Optional[str] = "hello"):  # noqa: UP045
    return dsl.ContainerSpec("alpine:3", ["echo"], [word])


@dsl.pipeline
def stage(data: Optional[str] = "default") -> str:  # noqa: UP045
    return train(data=data).output


@dsl.pipeline
def rate(data: Optional[dsl.Dataset] = None):  # noqa: UP045
    score(data=data)


@dsl.pipeline
def gather(parts: list[dsl.Dataset]):
    merge(parts=parts)


@dsl.pipeline
def shards() -> list[dsl.Dataset]:
    with dsl.ParallelFor([1, 2]):
        part = export()
    return dsl.Collected(part.output)


@dsl.pipeline
def pick(side: str) -> str:
    with dsl.If(side == "left"):
        left = train(data="left")
    with dsl.Else():
        right = train(data="right")
    return dsl.OneOf(left.output, right.output)


@dsl.pipeline
def each_site():
    with dsl.ParallelFor([{"site": "a"}]) as item:
        train(data=item.site)


def shell(*args, name="shell", command=("sh",), default="a"):
    """A container component with the inputs `word` and `data`."""

    def component(word: str = default, data: dsl.Input[dsl.Dataset] = None):
        return dsl.ContainerSpec("alpine:3", list(command), list(args))

    component.__name__ = name
    return dsl.container_component(component)


def claim(**options):
    name = {} if "pvc_name_suffix" in options else {"pvc_name": "data"}
    return kubernetes.CreatePVC(**{"access_modes": ["ReadWriteMany"], "size": "1Gi", **name, **options})


def load(uri, kind=dsl.Dataset, **options):
    return dsl.importer(uri, kind, **options)


def workspace(**patch):
    return dsl.PipelineConfig(workspace=dsl.WorkspaceConfig("1Gi", dsl.KubernetesWorkspaceConfig(patch)))
