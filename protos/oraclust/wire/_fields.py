"""Reading the fields of a message."""

from typing import Any

from google.protobuf.message import Message


def optional(message: Message, field: str) -> Any:
    """Return a field that is declared `optional`, or `None` if it is not set."""
    return getattr(message, field) if message.HasField(field) else None
