"""Values survive the wire."""

from decimal import Decimal

import grpc
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oraclust import errors, wire
from oraclust.v1 import oracle_pb2


@given(st.lists(st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.text()))
def test_answers_keep_their_type(values):
    replies = {str(n): value for n, value in enumerate(values)}
    wire.encode_replies(replies, replies, into=(response := oracle_pb2.QueryResponse()))
    assert repr(wire.decode_replies(response)) == repr(values)


def test_a_response_with_a_pending_reply_is_not_the_last():
    response = oracle_pb2.QueryResponse(replies=[{"text": "a"}, {"pending": {}}])
    assert wire.decode_replies(response) is None


@pytest.mark.parametrize("name", sorted(set(errors.__all__) - {"InvalidAnswer"}))
def test_an_error_arrives_as_the_same_class(name):
    code, details, trailers = wire.encode_status(getattr(errors, name)("é" * 9999))
    arrived = wire.decode_status(
        grpc.aio.AioRpcError(code, (), grpc.aio.Metadata(*trailers), details)
    )
    assert type(arrived).__name__ == name
    assert str(arrived) == "é" * 350


def test_an_oversized_message_is_not_taken_for_an_exhausted_budget():
    call = grpc.aio.AioRpcError(grpc.StatusCode.RESOURCE_EXHAUSTED, (), (), "too large")
    assert type(wire.decode_status(call)) is errors.OraclustError


@given(st.integers(0, 10**18))
def test_money_is_exact(micros):
    assert wire.to_micros("price", str(wire.from_micros(micros))) == micros


@pytest.mark.parametrize(
    "amount", ["1,5", "$1", "NaN", "Infinity", "1e13", -1, True, Decimal("1e-7")]
)
def test_what_is_not_money_is_refused(amount):
    with pytest.raises(errors.InvalidInput, match="price"):
        wire.to_micros("price", amount)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_arrays_keep_their_precision(dtype):
    values = np.random.default_rng(0).random((3, 4), dtype).T
    np.testing.assert_array_equal(wire.decode_array(wire.encode_array(values)), values, strict=True)
