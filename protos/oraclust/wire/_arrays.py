"""Arrays as packed bytes with a shape."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from oraclust.v1 import question_pb2 as pb


def encode_array(values: NDArray[np.floating[Any]]) -> pb.Array:
    """Pack float32 or float64 `values`, keeping their precision."""
    data = values.astype(f"<f{values.itemsize}", copy=False).tobytes()
    return pb.Array(shape=values.shape, item_size=values.itemsize, data=data)


def decode_array(message: pb.Array) -> NDArray[np.floating[Any]]:
    """Return a read-only view of the packed values."""
    return np.frombuffer(message.data, f"<f{message.item_size}").reshape(tuple(message.shape))
