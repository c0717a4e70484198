"""Turns whatever a source says or raises into something that is safe to store and to show."""

import re
from collections.abc import Mapping

import numpy as np
from pydantic import TypeAdapter, ValidationError

from oraclust.errors import InvalidInput, OraclustError
from oraclust.recovery import plain_label
from oraclust.wire import MAX_LABEL_BYTES, Money, Question, Value, to_micros

from ..ledger import Stage, Unsettled, Verdict
from ..sources import Answer, Failed, Lost, Pending, Source, blanked

_LONGEST_REMARK = 1000


def judged(
    source: Source, reports: Mapping[str, object], questions: Mapping[str, Question]
) -> dict[str, Verdict]:
    """Return a verdict for each of `questions` that has a report."""
    return {k: _verdict(source, reports[k], questions[k]) for k in questions if k in reports}


def described(source: Source, error: Exception) -> str:
    """Return a sentence about an exception, with no full stop."""
    # Only our own errors are quoted: a library's message may hold a URL with its password.
    detail = f": {error}" if isinstance(error, OraclustError) else f" with {type(error).__name__}"
    return _storable(source, f"the source failed{detail}").rstrip(".")


def as_label(source: Source, value: object) -> Value:
    """Return `value` as the label that it spells, or raise `InvalidInput`."""
    label = plain_label(value)
    if source.label_set is not None and label is not None:
        for allowed in source.label_set:
            if str(allowed) == str(label):
                return allowed
        raise InvalidInput(f"a label must be one of {list(source.label_set)!r:.200}")
    if isinstance(label, str):
        encoded = label.encode(errors="replace")
        if len(encoded) <= MAX_LABEL_BYTES and encoded.decode() == label:
            return label
    elif label is None or (isinstance(label, int) and -(2**63) <= label < 2**63):
        return label
    raise InvalidInput(f"a label is text of up to {MAX_LABEL_BYTES} bytes, or a 64-bit integer")


def in_kind(label: Value, sample: Value) -> Value:
    """Return `label` in the type of a source's `sample`, or 2 and "2" would be two clusters."""
    if sample is None and re.fullmatch(r"-?\d+|true|false", str(label).lower()):
        raise InvalidInput(
            f"the source has given no label yet, so {label!r} may or may not be text. Ask for one."
        )
    if sample is None or isinstance(sample, str):
        return str(label)
    try:
        return TypeAdapter(type(sample)).validate_python(label)
    except ValidationError:
        raise InvalidInput(f"the source's labels are like {sample!r}, not {label!r}") from None


def _verdict(source: Source, report: object, question: Question) -> Verdict:
    match report:
        case Answer(value, reference, annotator, cost):
            try:
                value = _value(source, value, question)
            except InvalidInput as fault:
                said = _storable(source, repr(value))[:100]
                reason = f"the source's answer {said} about {question!r} is unusable: {fault}"
                return Lost(reason, _cost(cost))
            remarks = _storable(source, reference), _storable(source, annotator)
            return Answer(value, *remarks, _cost(cost))
        case Failed(reason):
            return Failed(_storable(source, reason))
        case Lost(reason, cost):
            return Lost(_storable(source, reason), _cost(cost))
        case Pending():
            return Unsettled(Stage.PENDING, source.poll_every)
        case _:
            return Lost(f"the source gave a {type(report).__name__} in the place of a report")


def _value(source: Source, value: object, question: Question) -> Value:
    if source.dimension:
        return _vector(value, source.dimension)
    if isinstance(question, str):
        return as_label(source, value)
    if (same := plain_label(value)) is None or isinstance(same, bool):
        return same
    raise InvalidInput("the answer about a pair is true or false")


def _vector(value: object, dimension: int) -> Value:
    try:
        vector = np.asarray(value).astype(np.float64, casting="same_kind")
        if vector.shape == (dimension,) and np.isfinite(vector).all():
            return vector
    except (TypeError, ValueError):
        pass
    raise InvalidInput(f"a sample is {dimension:,} finite numbers")


def _cost(cost: Money | None) -> Money | None:
    """Return `cost`, or for an unreadable one `None`, which is the whole price."""
    try:
        return cost if cost is None or to_micros("a cost", cost) >= 0 else None
    except InvalidInput:
        return None


def _storable(source: Source, text: object) -> str:
    if not text:
        return ""
    shown = blanked(str(text), source.secrets)[:_LONGEST_REMARK]
    return shown.replace("\0", " ").encode(errors="replace").decode()
