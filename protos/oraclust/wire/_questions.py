"""Questions and replies."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from oraclust.errors import InvalidInput, OraclustError
from oraclust.v1 import oracle_pb2
from oraclust.v1 import question_pb2 as pb

from ._arrays import decode_array, encode_array
from ._errors import decode_failure, encode_failure
from ._limits import MAX_BATCH, MAX_PULLS


class Pair(NamedTuple):
    """The question whether two items are in one cluster."""

    first: str
    second: str


@dataclass(frozen=True)
class Block:
    """The question for the mean of `count` samples of an arm.

    The server fills in which samples they are. That makes it no other question to its caller.
    """

    arm: str
    count: int
    first: int = field(default=0, compare=False)
    """How many samples of this arm the run had before."""
    run: str = field(default="", compare=False)
    """Different for each run."""

    def __post_init__(self) -> None:
        if not 0 < self.count <= MAX_PULLS:
            raise InvalidInput(f"an arm can be pulled 1 to 10^15 times at once, not {self.count:,}")


Question: TypeAlias = str | Pair | Block
"""An item's id, which asks for its label, or a pair, or a block of pulls."""

Value: TypeAlias = str | int | bool | NDArray[np.float64] | None
"""An answer, or `None` for "cannot say"."""

Reply: TypeAlias = Value | OraclustError


def items_of(question: Question) -> tuple[str, ...]:
    """Return the ids that a question is about."""
    if isinstance(question, str):
        return (question,)
    return (question.arm,) if isinstance(question, Block) else question


def queries_in(question: Question) -> int:
    """Return how many queries a question counts as."""
    return question.count if isinstance(question, Block) else 1


def encode_questions(questions: Iterable[Question], into: oracle_pb2.QueryRequest) -> None:
    """Add `questions` to a request."""
    add = into.questions.add
    for question in questions:
        add(**question_fields(question))


def question_fields(question: Question) -> dict[str, Any]:
    """Return the arguments that make a question's message."""
    if isinstance(question, str):
        return {"label_of": question}
    if isinstance(question, Block):
        return {"pulls": {"arm": question.arm, "count": question.count}}
    return {"same_cluster": question._asdict()}


def decode_questions(request: oracle_pb2.QueryRequest) -> list[Question]:
    """Return a request's questions."""
    if len(request.questions) > MAX_BATCH:
        raise InvalidInput(
            f"a batch may have {MAX_BATCH:,} questions, but this has {len(request.questions):,}"
        )
    return list(map(decode_question, request.questions))


def decode_question(question: pb.Question) -> Question:
    """Return a question. A pair is in sorted order."""
    if item := question.label_of:
        return item
    match question.WhichOneof("kind"):
        case "same_cluster":
            return Pair(*sorted((question.same_cluster.first, question.same_cluster.second)))
        case "pulls":
            return Block(question.pulls.arm, question.pulls.count)
        case _:
            raise InvalidInput("a question names no item")


def encode_replies(
    questions: Iterable[Question], replies: Mapping[Question, Reply], into: oracle_pb2.QueryResponse
) -> None:
    """Add the reply to each of `questions` to a response. One that has none is pending."""
    add = into.replies.add
    for question in questions:
        add(**reply_fields(replies[question]) if question in replies else {"pending": pb.Pending()})


def reply_fields(reply: Reply) -> dict[str, Any]:
    """Return the arguments that make a reply's message."""
    if isinstance(reply, str):
        return {"text": reply}
    if isinstance(reply, bool):
        return {"boolean": reply}
    if isinstance(reply, int):
        return {"integer": reply}
    if reply is None:
        return {"cannot_say": pb.CannotSay()}
    if isinstance(reply, OraclustError):
        return {"failure": encode_failure(reply)}
    return {"vector": encode_array(reply)}


def decode_replies(response: oracle_pb2.QueryResponse) -> list[Reply] | None:
    """Return a response's replies, or `None` if some are pending. Raise if its batch failed."""
    if response.HasField("failure"):
        raise decode_failure(response.failure)
    if any(reply.HasField("pending") for reply in response.replies):
        return None
    return list(map(decode_reply, response.replies))


def decode_reply(reply: pb.Reply) -> Reply:
    """Return a reply that is not pending."""
    match reply.WhichOneof("kind"):
        case "text" | "integer" | "boolean" as name:
            value: Reply = getattr(reply, name)
            return value
        case "vector":
            return decode_array(reply.vector).astype(np.float64, copy=False)
        case "cannot_say":
            return None
        case "failure":
            return decode_failure(reply.failure)
        case kind:
            raise InvalidInput(f"a reply of the kind {kind} cannot be read")
