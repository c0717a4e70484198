"""Deals with a source until each purchase has a verdict. Nothing here raises."""

from collections.abc import Mapping

import numpy as np

from oraclust.errors import OraclustError
from oraclust.recovery import plain_label
from oraclust.wire import MAX_LABEL_BYTES, Question, Value, to_micros

from .ledger import Lost, Unsettled, Verdict
from .sources import Answer, Failed, Pending, Source

_LONGEST_REMARK = 1000


async def buy(
    source: Source, questions: Mapping[str, Question], *, may_resend: bool = True
) -> dict[str, Verdict]:
    """Send `questions` under their keys, and trace those that come back with no report."""
    try:
        verdicts = _judged(source, await source.ask(questions), questions)
        trouble = "the source left a question unanswered"
    except Exception as error:
        verdicts, trouble = {}, _described(error)
    if doubtful := {key: questions[key] for key in questions.keys() - verdicts.keys()}:
        verdicts |= await trace(source, doubtful, trouble, may_resend=may_resend)
    return verdicts


async def trace(
    source: Source, questions: Mapping[str, Question], trouble: str, *, may_resend: bool = True
) -> dict[str, Verdict]:
    """Find out what became of purchases that are in doubt because of `trouble`."""
    try:
        reports = await source.look_up(list(questions))
        verdicts = _judged(source, reports or {}, questions)
    except Exception as error:
        doubt = (
            f"{trouble}, and cannot be asked what became of the purchase ({_described(error)}). "
            "Its price stays held while the server keeps asking: try again later."
        )
        return dict.fromkeys(questions, Unsettled(doubt))
    if reports is None and not source.instant and to_micros("price", source.price):
        loss = f"{trouble}. It cannot tell whether it charged, so the attempt is charged as lost."
        return dict.fromkeys(questions, Lost(loss))
    absent = {key: questions[key] for key in questions.keys() - verdicts.keys()}
    if absent and may_resend:
        # Under the same key: if the first copy is still on its way, the vendor sees a repeat.
        return verdicts | await buy(source, absent, may_resend=False)
    return verdicts | dict.fromkeys(absent, Failed(f"{trouble}. Nothing was charged."))


def _judged(
    source: Source, reports: Mapping[str, object], questions: Mapping[str, Question]
) -> dict[str, Verdict]:
    return {k: _verdict(reports[k], questions[k], source) for k in questions if k in reports}


def _verdict(report: object, question: Question, source: Source) -> Verdict:
    """Return a report in a form that the ledger can store, whatever a plug-in put in it."""
    if isinstance(report, Answer):
        if source.dimension:
            usable = (value := _vector(report.value, source.dimension)) is not None
        else:
            usable = _is_answer(value := plain_label(report.value), question)
        if usable:
            return Answer(value, _storable(report.reference), _storable(report.annotator))
    if isinstance(report, Failed):
        return Failed(_storable(report.reason))
    if isinstance(report, Pending):
        return Unsettled()
    return Lost(_storable(f"the source's answer to {question!r} is unusable: {report!r:.100}"))


def _storable(text: object) -> str:
    return str(text)[:_LONGEST_REMARK].encode(errors="replace").decode() if text else ""


def _vector(value: object, dimension: int) -> Value:
    """Return a copy of `value` if it is so many finite numbers, or else `None`."""
    try:
        vector = np.asarray(value).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError):
        return None
    return vector if vector.shape == (dimension,) and np.isfinite(vector).all() else None


def _is_answer(value: object, question: Question) -> bool:
    if value is None or isinstance(value, bool):
        return True
    if not isinstance(question, str):
        return False
    if isinstance(value, str):
        encoded = value.encode(errors="replace")
        return len(encoded) <= MAX_LABEL_BYTES and encoded.decode() == value
    return isinstance(value, int) and -(2**63) <= value < 2**63


def _described(error: Exception) -> str:
    # Only our own errors are quoted: a library's message may hold a URL with its password.
    detail = f": {error}" if isinstance(error, OraclustError) else f" with {type(error).__name__}"
    return f"the source failed{detail}"
