"""Applies a config to a pod through `kfpod serve`, and prints the pod."""

import argparse
import sys

import grpc
from kfp.kubernetes.kubernetes_executor_config_pb2 import KubernetesExecutorConfig

from kfpod import PodServiceStub, violations
from kfpod.v1.pod_service_pb2 import ApplyRequest

POD = """
apiVersion: v1
kind: Pod
metadata: {name: train}
spec:
  containers: [{name: main, image: "python:3.12"}]
"""


def config() -> KubernetesExecutorConfig:
    result = KubernetesExecutorConfig(image_pull_policy="Always")
    secret = result.secret_as_env.add()
    secret.secret_name_parameter.component_input_parameter = "secret"
    secret.key_to_env.add(secret_key="password", env_var="LAKE_PASSWORD")
    term = result.node_affinity.add()
    term.match_expressions.add(key="disktype", operator="In", values=["ssd"])
    return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", help="the server, as HOST:PORT")
    parser.add_argument("secret", help="the value of the pipeline's input `secret`")
    given = parser.parse_args()

    request = ApplyRequest(config=config(), pod=POD)
    request.values.inputs["secret"].string_value = given.secret
    with grpc.insecure_channel(given.address) as channel:
        try:
            response = PodServiceStub(channel).Apply(request, timeout=10)
        except grpc.RpcError as error:
            faults = [f"{each.field}: {each.description}" for each in violations(error)]
            print("\n".join(faults) or f"{error.code().name}: {error.details()}", file=sys.stderr)
            return 1
    for diagnostic in response.diagnostics:
        print(f"{diagnostic.field}: {diagnostic.message}", file=sys.stderr)
    print(response.pod_json)
    return 0


if __name__ == "__main__":
    sys.exit(main())
