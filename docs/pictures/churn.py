"""The pipeline of churn.svg, which `kfpod graph` draws from this file."""

from kfp import dsl, kubernetes

IMAGE = "registry.example/churn:3.1"


@dsl.container_component
def export(table: dsl.Output[dsl.Dataset]) -> dsl.ContainerSpec:
    return dsl.ContainerSpec(image=IMAGE, command=["export", table.path])


@dsl.container_component
def profile(table: dsl.Input[dsl.Dataset], drift: dsl.OutputPath(str)) -> dsl.ContainerSpec:  # type: ignore[valid-type]
    return dsl.ContainerSpec(image=IMAGE, command=["profile", table.path, drift])


@dsl.container_component
def train(table: dsl.Input[dsl.Dataset], depth: int, model: dsl.Output[dsl.Model]) -> dsl.ContainerSpec:
    return dsl.ContainerSpec(image=IMAGE, command=["train", table.path, depth, model.path])


@dsl.container_component
def evaluate(model: dsl.Input[dsl.Model]) -> dsl.ContainerSpec:
    return dsl.ContainerSpec(image=IMAGE, command=["evaluate", model.path])


@dsl.container_component
def alert() -> dsl.ContainerSpec:
    return dsl.ContainerSpec(image="registry.example/chat:1.4", command=["alert"])


@dsl.container_component
def publish() -> dsl.ContainerSpec:
    return dsl.ContainerSpec(image=IMAGE, command=["publish"])


@dsl.pipeline(name="churn")
def churn() -> None:
    data = export()
    kubernetes.use_secret_as_volume(data, "db.creds", "/etc/db")
    with dsl.ParallelFor([4, 6, 8]) as depth:
        scored = evaluate(model=train(table=data.output, depth=depth).output)
    with dsl.If(profile(table=data.output).output == "high"):
        alert()
    publish().after(scored)
