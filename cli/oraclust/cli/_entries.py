"""Entries of the audit log, in words."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ._terminal import print_table

if TYPE_CHECKING:
    from oraclust.audit import Entry

_NUMBERS_SHOWN = 3


def print_entries(entries: Iterable["Entry"], *, live: bool = False) -> None:
    """Print entries as a table, and if they are `live` each at once."""
    from oraclust.wire import from_micros

    print_table(
        ["entry", "time (UTC)", "principal", "run", "outcome", "cost", "what"],
        (
            [
                e.sequence,
                e.time[:19],
                e.principal,
                e.run,
                e.outcome,
                from_micros(e.cost_micros),
                _gist(e),
            ]
            for e in entries
        ),
        [7, 19, 10, 20, 9, 6, 0] if live else None,
    )


def _gist(entry: "Entry") -> str:
    if not entry.payload:
        return "(erased)"
    return _of_question(entry.details) if "question" in entry.details else _of_act(entry)


def _of_question(details: dict[str, Any]) -> str:
    match details:
        case {"question": question, "answer": answer}:
            return ": ".join(filter(None, [_answered(question, answer), details.get("reason")]))
        case {"question": question, "withdrawn": True, "reason": reason}:
            return ": ".join(filter(None, [_subject(question), "withdrawn", reason]))
        case {"question": question, "reason": reason}:
            return f"{_subject(question)}: {reason}"
        case _:
            return _subject(details["question"])


def _of_act(entry: "Entry") -> str:
    from oraclust.wire import from_micros

    match entry.details:
        case {"reason": reason}:
            return str(reason)
        case {"max_queries": queries, "max_cost_micros": cost} as details:
            limits = [f"{queries:,} queries"] if queries is not None else []
            limits += [f"a cost of {from_micros(cost):,}"] if cost is not None else []
            whose = f"on {entry.source}" if entry.run else f"{details['scope']} {details['owner']}"
            return f"{whose}, " + (f"up to {' and '.join(limits)}" if limits else "no limit")
        case {"token": token, "principal": principal, "roles": roles}:
            return f"token {token} of {principal}: {', '.join(roles)}"
        case {"assume": assume, "shape": shape, "seed": seed}:
            assume = "no assumption" if assume == "None" else assume
            return f"{assume} on {shape} points, seed {seed}"
        case {"arms": arms, "k": k, "sigma": sigma, "seed": seed}:
            return f"{arms} arms into {k} groups, sigma {sigma}, seed {seed}"
        case {"abandon": abandon}:
            return f"pending questions are to be {'abandoned' if abandon else 'withdrawn'}"
        case {"labels_digest": digest}:
            return f"labels with the digest {digest[:16]}"
        case _:
            return entry.payload


def _answered(question: dict[str, Any], answer: Any) -> str:
    subject = _subject(question)
    if answer is None:
        return f"{subject}: cannot say"
    if "pair" in question:
        return f"{subject}: {'same cluster' if answer else 'different clusters'}"
    if "arm" in question:
        shown = ", ".join(f"{number:.4g}" for number in answer[:_NUMBERS_SHOWN])
        return f"{subject}: {shown}{', …' if len(answer) > _NUMBERS_SHOWN else ''}"
    return f"{subject} is {answer!r}"


def _subject(question: dict[str, Any]) -> str:
    match question:
        case {"arm": arm, "first": first, "count": 1}:
            return f"{arm}, pull {first + 1:,}"
        case {"arm": arm, "first": first, "count": count}:
            return f"{arm}, pulls {first + 1:,} to {first + count:,}"
        case _:
            return question.get("label") or " and ".join(question["pair"])
