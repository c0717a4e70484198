"""Questions in their stored form. Cache keys and payloads depend on it byte for byte."""

from typing import Any

from pydantic_core import to_json

from oraclust.wire import Pair, Question


def to_text(document: object) -> str:
    """Return compact JSON."""
    return to_json(document).decode()


def as_document(question: Question) -> dict[str, Any]:
    """Return a question as it appears inside JSON."""
    return {"label": question} if isinstance(question, str) else {"pair": question}


def from_document(document: dict[str, Any]) -> Question:
    """Undo `as_document`."""
    return str(document["label"]) if "label" in document else Pair(*document["pair"])


def as_text(question: Question) -> str:
    """Return a question as it appears in a key."""
    return to_text(as_document(question))
