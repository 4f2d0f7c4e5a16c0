"""A small pipeline for each kind of repair. `NEEDS` lists each with the releases that it goes wrong on."""

from typing import Optional

from kfp import dsl, kubernetes

NEEDS = {}
OLD, NEW = "2.5.0", "2.17.0"


def needs(*releases):
    def register(function):
        NEEDS[function.__name__] = (dsl.pipeline(function), releases)

    return register


@dsl.component(base_image="python:3.12")
def work(text: str = "none") -> str:
    return text


@dsl.component(base_image="python:3.12")
def count(items: list) -> int:
    return len(items)


@dsl.container_component
def echo(text: str = "hello"):
    return dsl.ContainerSpec("alpine:3", ["echo"], [text])


@dsl.container_component
def flags(tag: str, seed: Optional[int] = None):  # noqa: UP045
    seeded = dsl.IfPresentPlaceholder("seed", ["--seed", seed], ["--random"])
    return dsl.ContainerSpec("alpine:3", ["echo"], [dsl.ConcatPlaceholder(["--tag=", tag]), seeded])


# The SDK mixes up the settings of inner pipelines whose components have one name.
@dsl.container_component
def tolerate():
    return dsl.ContainerSpec("alpine:3", ["true"])


@dsl.container_component
def mount():
    return dsl.ContainerSpec("alpine:3", ["ls", "/login"])


@dsl.pipeline
def with_default(text: str = "inner"):
    work(text=text)


@dsl.pipeline
def with_none(text: Optional[str] = None, spot: Optional[dict] = None):  # noqa: UP045
    work(text=text)
    kubernetes.add_toleration_json(tolerate(), spot)
    with dsl.ParallelFor([1, 2]):
        work(text=text)


@dsl.pipeline
def ignoring(text: str):
    work()


@dsl.pipeline
def mounting(secret: str):
    kubernetes.use_secret_as_volume(mount(), secret, "/login")


@needs(OLD)
def inner_default():
    with_default()


@needs(OLD, NEW)
def always_none():
    with_none()


@needs(OLD, NEW)
def unread_none(text: Optional[str] = None):  # noqa: UP045
    ignoring(text=text)


@needs(OLD, NEW)
def list_in_its_loop(regions: list = ["east", "west"]):  # noqa: B006
    with dsl.ParallelFor(regions):
        count(items=regions)


@needs(OLD, NEW)
def resource_in_a_loop(memory: str = "1Gi"):
    with dsl.ParallelFor([1, 2]):
        work().set_memory_limit(memory)


@needs(OLD)
def display_name():
    work(text=work(text="a").set_display_name("First step").output)


@needs(OLD, NEW)
def importer_with_display_name():
    @dsl.container_component
    def show(data: dsl.Input[dsl.Dataset]):
        return dsl.ContainerSpec("alpine:3", ["echo"], [data.uri])

    show(data=dsl.importer("minio://mlpipeline/seed", dsl.Dataset).set_display_name("Rows").output)


@needs(OLD, NEW)
def f_string_into_a_pipeline(stage: str = "dev"):
    mounting(secret=f"login-{stage}")


@needs(OLD, NEW)
def f_string_into_a_claim(size: int = 5):
    kubernetes.CreatePVC(pvc_name_suffix="-data", access_modes=["ReadWriteOnce"], size=f"{size}Gi")


@needs(OLD, NEW)
def f_string_with_quotes(name: str = 'a "b" c'):
    work(text=f'é "{name}" \\ {name}')


@needs(OLD)
def f_string_of_two_for_a_container(day: str = "monday", hour: int = 9):
    echo(text=f"{day} at {hour}")


@needs(OLD, NEW)
def f_string_as_image(tag: str = "3.12"):
    work().set_container_image(f"python:{tag}")


@needs(OLD, NEW)
def number_as_resource(gpus: int = 2):
    work().set_accelerator_type("nvidia.com/gpu").set_accelerator_limit(gpus)


@needs(OLD)
def labels_that_differ():
    kubernetes.add_pod_label(work(text="a"), "stage", "first")
    kubernetes.add_pod_label(work(text="b"), "stage", "second")
    work(text="c")


@needs("2.3.0", "2.14.4")
def newer_fields():
    kubernetes.use_secret_as_env(work(), "lake", {"token": "TOKEN"})


@needs(OLD)
def newer_fields_with_labels():
    kubernetes.add_pod_label(kubernetes.use_secret_as_env(work(), "lake", {"token": "TOKEN"}), "team", "a")


@needs(NEW)
def container_default():
    echo()


@needs(OLD, NEW)
def concat_and_if_present():
    flags(tag="a", seed=7)
    flags(tag="b")


@needs(OLD, NEW)
def item_field_in_a_setting():
    with dsl.ParallelFor([{"disk": "east"}, {"disk": "west"}]) as site:
        kubernetes.mount_pvc(work(text=site.disk), site.disk, "/data")


@needs(OLD, NEW)
def loop_over_an_items_field():
    with (
        dsl.ParallelFor([{"seeds": ["a", "b"]}, {"seeds": ["c"]}]) as run,
        dsl.ParallelFor(run.seeds) as seed,
    ):
        work(text=seed)


@needs(OLD, NEW)
def equal_containers():
    for default in ("1", "60"):

        def sleep(seconds: str = default):
            return dsl.ContainerSpec("alpine:3", ["echo"], [seconds])

        dsl.container_component(sleep)()
