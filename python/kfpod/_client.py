"""A client of `kfpod serve`. Its requests hold the message objects of the official KFP SDK."""

from __future__ import annotations

import grpc
from google.rpc.error_details_pb2 import BadRequest
from grpc_status import rpc_status

from kfpod.v1.pod_service_pb2_grpc import PodServiceStub

__all__ = ["PodServiceStub", "violations"]


def violations(error: grpc.RpcError) -> list[BadRequest.FieldViolation]:
    """The faults that the server found in a request. Empty if the call failed for another reason."""
    status = rpc_status.from_call(error) if isinstance(error, grpc.Call) else None
    if status is None:
        return []
    found: list[BadRequest.FieldViolation] = []
    for detail in status.details:
        bad_request = BadRequest()
        if detail.Unpack(bad_request):
            found.extend(bad_request.field_violations)
    return found
