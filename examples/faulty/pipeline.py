"""Fails on stock KFP, and `kfpod check` says why. `python pipeline.py` compiles it to pipeline.yaml."""

from pathlib import Path

from kfp import compiler, dsl, kubernetes


@dsl.container_component
def export(table: str, rows: dsl.Output[dsl.Dataset]) -> dsl.ContainerSpec:
    return dsl.ContainerSpec(
        image="registry.example/churn/export:1.8",
        command=["export", "--login", "/etc/db", "--table", table, "--out", rows.path],
    )


@dsl.pipeline(name="churn")
def churn(db_secret: str = "db.creds", table: str = "customers") -> None:
    task = export(table=table).set_memory_limit("4Gi")
    # A secret's name may have a dot, but KFP names the volume after it, and a volume's may not.
    kubernetes.use_secret_as_volume(task, db_secret, "/etc/db")


if __name__ == "__main__":
    compiler.Compiler().compile(churn, str(Path(__file__).with_suffix(".yaml")))
