"""Trains on a GPU. `python pipeline.py` compiles it to pipeline.yaml, beside this file."""

from pathlib import Path

from kfp import compiler, dsl, kubernetes


@dsl.container_component
def train(epochs: int, model: dsl.Output[dsl.Model]) -> dsl.ContainerSpec:
    return dsl.ContainerSpec(
        image="registry.example/vision/train:2.4",
        command=["train", "--epochs", epochs, "--out", model.path],
    )


@dsl.pipeline(name="vision")
def vision(secret: str = "lake-dev", epochs: int = 10) -> None:
    task = train(epochs=epochs)
    task.set_memory_limit("32Gi").set_accelerator_type("nvidia.com/gpu").set_accelerator_limit(1)
    kubernetes.set_image_pull_policy(task, "Always")
    kubernetes.use_secret_as_env(task, secret, {"token": "LAKE_TOKEN"})
    kubernetes.add_node_affinity(
        task,
        match_expressions=[{"key": "example.com/gpu", "operator": "In", "values": ["a100", "h100"]}],
    )


if __name__ == "__main__":
    compiler.Compiler().compile(vision, str(Path(__file__).with_suffix(".yaml")))
