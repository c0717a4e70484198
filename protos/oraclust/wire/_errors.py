"""Errors to and from statuses and failures, by one table."""

from collections.abc import Iterable
from typing import Any

import grpc
from google.protobuf import any_pb2
from google.rpc import error_details_pb2, status_pb2

from oraclust import errors
from oraclust.v1 import question_pb2 as pb

_DOMAIN = "oraclust"
_DETAILS_KEY = "grpc-status-details-bin"
_MAX_MESSAGE_BYTES = 700  # trailers must stay under 8 KiB, and 5,000 failures under 4 MiB

_TABLE = [
    (errors.InvalidInput, pb.REASON_INVALID_INPUT, grpc.StatusCode.INVALID_ARGUMENT),
    (errors.BudgetExhausted, pb.REASON_BUDGET_EXHAUSTED, grpc.StatusCode.RESOURCE_EXHAUSTED),
    (errors.AssumptionViolated, pb.REASON_ASSUMPTION_VIOLATED, grpc.StatusCode.FAILED_PRECONDITION),
    (errors.SourceFailed, pb.REASON_SOURCE_FAILED, grpc.StatusCode.ABORTED),
    (errors.Unavailable, pb.REASON_UNAVAILABLE, grpc.StatusCode.UNAVAILABLE),
    (errors.NotFound, pb.REASON_NOT_FOUND, grpc.StatusCode.NOT_FOUND),
    (errors.Unauthenticated, pb.REASON_UNAUTHENTICATED, grpc.StatusCode.UNAUTHENTICATED),
    (errors.PermissionDenied, pb.REASON_PERMISSION_DENIED, grpc.StatusCode.PERMISSION_DENIED),
    (errors.AuditBroken, pb.REASON_AUDIT_BROKEN, grpc.StatusCode.DATA_LOSS),
    (errors.OraclustError, pb.REASON_UNSPECIFIED, grpc.StatusCode.INTERNAL),
]
_CLASSES: dict[int, type[errors.OraclustError]] = {reason: kind for kind, reason, _ in _TABLE}
_CODES = {reason: code for _, reason, code in _TABLE}

# With no reason attached, these mean that the connection failed, not the request.
_TRANSIENT = {
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.DEADLINE_EXCEEDED,
}


def encode_failure(error: errors.OraclustError) -> pb.Failure:
    """Return an error as a message, for a stream that goes on."""
    reason = next(reason for kind, reason, _ in _TABLE if isinstance(error, kind))
    message = str(error).encode(errors="replace")[:_MAX_MESSAGE_BYTES].decode(errors="ignore")
    return pb.Failure(reason=reason, message=message)


def decode_failure(failure: pb.Failure) -> errors.OraclustError:
    """Return the error of the same class."""
    return _CLASSES.get(failure.reason, errors.OraclustError)(failure.message)


def encode_status(
    error: errors.OraclustError,
) -> tuple[grpc.StatusCode, str, tuple[tuple[str, bytes]]]:
    """Return the code, details and trailers that end a call with `error`."""
    failure = encode_failure(error)
    code, info = _CODES[failure.reason], any_pb2.Any()
    info.Pack(error_details_pb2.ErrorInfo(domain=_DOMAIN, reason=pb.Reason.Name(failure.reason)))
    status = status_pb2.Status(code=code.value[0], message=failure.message, details=[info])
    return code, failure.message, ((_DETAILS_KEY, status.SerializeToString()),)


def decode_status(call: grpc.RpcError) -> errors.OraclustError:
    """Return the error that ended a call. A code alone is ambiguous: gRPC uses them too."""
    trailers: Iterable[Any] = call.trailing_metadata() or ()
    for key, value in trailers:
        if key == _DETAILS_KEY:
            status, info = status_pb2.Status.FromString(value), error_details_pb2.ErrorInfo()
            if any(detail.Unpack(info) for detail in status.details) and info.domain == _DOMAIN:
                reason = dict(pb.Reason.items()).get(info.reason, pb.REASON_UNSPECIFIED)
                return decode_failure(pb.Failure(reason=reason, message=status.message))
    if call.code() in _TRANSIENT:
        return errors.Unavailable(call.details())
    return errors.OraclustError(f"the call failed with {call.code().name}: {call.details()}")
