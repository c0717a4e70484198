"""Questions and replies."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from oraclust.errors import InvalidInput, OraclustError
from oraclust.v1 import oracle_pb2
from oraclust.v1 import question_pb2 as pb

from ._errors import decode_failure, encode_failure
from ._limits import MAX_BATCH


class Pair(NamedTuple):
    """The question whether two items are in one cluster."""

    first: str
    second: str


Question: TypeAlias = str | Pair
"""An item's id, which asks for its label, or a pair."""

Value: TypeAlias = str | int | bool | None
"""An answer, or `None` for "cannot say"."""

Reply: TypeAlias = Value | OraclustError


def items_of(question: Question) -> tuple[str, ...]:
    """Return the ids that a question is about."""
    return (question,) if isinstance(question, str) else question


def encode_questions(questions: Iterable[Question], into: oracle_pb2.QueryRequest) -> None:
    """Add `questions` to a request."""
    add = into.questions.add
    for question in questions:
        if isinstance(question, str):
            add(label_of=question)
        else:
            add(same_cluster=pb.Pair(first=question.first, second=question.second))


def decode_questions(request: oracle_pb2.QueryRequest) -> list[Question]:
    """Return a request's questions, each pair in sorted order."""
    if len(request.questions) > MAX_BATCH:
        raise InvalidInput(
            f"a batch may have {MAX_BATCH:,} questions, but this has {len(request.questions):,}"
        )
    return [question.label_of or _decode_other(question) for question in request.questions]


def _decode_other(question: pb.Question) -> Question:
    match question.WhichOneof("kind"):
        case "same_cluster":
            return Pair(*sorted((question.same_cluster.first, question.same_cluster.second)))
        case "pulls":
            raise InvalidInput("this source has items, not arms, so it cannot be pulled")
        case _:
            raise InvalidInput("a question names no item")


def encode_replies(replies: Iterable[Reply], into: oracle_pb2.QueryResponse) -> None:
    """Add `replies` to a response."""
    add = into.replies.add
    for reply in replies:
        if isinstance(reply, str):
            add(text=reply)
        elif isinstance(reply, bool):
            add(boolean=reply)
        elif isinstance(reply, int):
            add(integer=reply)
        elif reply is None:
            add(cannot_say=pb.CannotSay())
        else:
            add(failure=encode_failure(reply))


def decode_replies(response: oracle_pb2.QueryResponse) -> list[Reply] | None:
    """Return a response's replies, or `None` if some are pending. Raise if its batch failed."""
    if response.HasField("failure"):
        raise decode_failure(response.failure)
    replies: list[Reply] = []
    for reply in response.replies:
        match reply.WhichOneof("kind"):
            case "text" | "integer" | "boolean" as field:
                replies.append(getattr(reply, field))
            case "cannot_say":
                replies.append(None)
            case "failure":
                replies.append(decode_failure(reply.failure))
            case "pending":
                return None
            case kind:
                raise OraclustError(f"the server sent a reply that this SDK cannot read: {kind}")
    return replies
