"""Questions and replies."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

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
        if isinstance(question, str):
            add(label_of=question)
        elif isinstance(question, Block):
            add(pulls={"arm": question.arm, "count": question.count})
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
            return Block(question.pulls.arm, question.pulls.count)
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
        elif isinstance(reply, OraclustError):
            add(failure=encode_failure(reply))
        else:
            add(vector=encode_array(reply))


def decode_replies(response: oracle_pb2.QueryResponse) -> list[Reply] | None:
    """Return a response's replies, or `None` if some are pending. Raise if its batch failed."""
    if response.HasField("failure"):
        raise decode_failure(response.failure)
    replies: list[Reply] = []
    for reply in response.replies:
        match reply.WhichOneof("kind"):
            case "text" | "integer" | "boolean" as name:
                replies.append(getattr(reply, name))
            case "vector":
                replies.append(decode_array(reply.vector).astype(np.float64, copy=False))
            case "cannot_say":
                replies.append(None)
            case "failure":
                replies.append(decode_failure(reply.failure))
            case "pending":
                return None
            case kind:
                raise OraclustError(f"the server sent a reply that this SDK cannot read: {kind}")
    return replies
