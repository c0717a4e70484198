"""Questions in their stored form. Cache keys and payloads depend on it byte for byte."""

from typing import Any

import numpy as np
import sqlalchemy as sa
from pydantic_core import to_json

from oraclust.wire import Block, Pair, Question, Value


def to_text(document: object) -> str:
    """Return compact JSON."""
    return to_json(document, fallback=np.ndarray.tolist).decode()


def as_value(answer: Any) -> Value:
    """Return an answer that was parsed from JSON."""
    value: Value = np.array(answer, dtype=np.float64) if isinstance(answer, list) else answer
    return value


def as_document(question: Question) -> dict[str, Any]:
    """Return a question as it appears inside JSON."""
    if isinstance(question, str):
        return {"label": question}
    if isinstance(question, Block):
        return {"arm": question.arm, "first": question.first, "count": question.count}
    return {"pair": question}


def from_document(document: dict[str, Any], run: str = "") -> Question:
    """Undo `as_document`. A block gets its `run` from outside."""
    if "label" in document:
        return str(document["label"])
    return Block(**document, run=run) if "arm" in document else Pair(*document["pair"])


def as_text(question: Question) -> str:
    """Return a question as it appears in a key."""
    return to_text(as_document(question))


def mentioning(column: sa.ColumnElement[str], item: str) -> sa.ColumnElement[bool]:
    """Return whether JSON has a question about `item`. In a string, its quotes would be escaped."""
    id = to_text(item)
    forms = [f'{{"label":{id}}}', f'{{"pair":[{id},', f",{id}]}}", f'{{"arm":{id},']
    return sa.or_(*(containing(column, form) for form in forms))


def containing(column: sa.ColumnElement[str], text: str) -> sa.ColumnElement[bool]:
    """Return whether a column has `text` in it. SQLite's LIKE would ignore letter case."""
    return sa.func.replace(column, text, "") != column
