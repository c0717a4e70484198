"""The server's own values to and from the oracle service's messages."""

from collections.abc import Iterator
from typing import Any

from oraclust import wire
from oraclust.errors import InvalidInput
from oraclust.v1 import admin_pb2
from oraclust.v1 import oracle_pb2 as pb

from ..buying import price_of
from ..ledger import Account, Limits, Round, Run, Totals
from ..sources import Answer, Points, Source

_CHUNK_BYTES = 2_000_000
_LONGEST_REASON = 1000
_MAX_DETAILS_BYTES = 8192  # what a caller may put into one entry


def source(name: str, source: Source) -> pb.Source:
    """Encode a source."""
    return pb.Source(
        name=name,
        version=source.version,
        price_micros=price_of(source),
        id_column=source.id_column or "",
        label_column=source.label_column or "",
        size=source.size,
        revision=source.revision,
        slow=source.slow,
        pairs_only=source.pairs_only,
        dimension=source.dimension,
        kind=source.kind,
        metered=source.metered,
    )


def points(points: Points) -> Iterator[pb.StreamPointsResponse]:
    """Encode points, in as many messages as they need."""
    size = min(wire.MAX_BATCH, max(1, _CHUNK_BYTES // (points.values[0].nbytes + 1)))
    for start in range(0, len(points.ids), size):
        yield pb.StreamPointsResponse(
            features=() if start else points.features,
            categorical=() if start else points.categorical,
            ids=points.ids[start : start + size],
            values=wire.encode_array(points.values[start : start + size]),
        )


def run(run: Run, currency: str) -> pb.Run:
    """Encode a run."""
    return pb.Run(
        name=run.key.name,
        source=run.key.source,
        source_version=run.key.source_version,
        limits=_limits(run.own.limits),
        usage=_usage(run.own.totals, held_since=run.held_since, trouble=run.trouble),
        currency=currency,
        principal=run.key.principal,
        room=_limits(run.room),
    )


def budget(account: Account) -> admin_pb2.Budget:
    """Encode a principal's or a source's account."""
    scope, owner, limits, totals = account
    return admin_pb2.Budget(scope=scope, owner=owner, limits=_limits(limits), usage=_usage(totals))


def _limits(limits: Limits) -> pb.Limits:
    return pb.Limits(max_queries=limits.queries, max_cost_micros=limits.money)


def _usage(totals: Totals, **more: str) -> pb.Usage:
    names = "queries", "cached", "cost_micros", "held_queries", "held_cost_micros"
    fields: dict[str, Any] = {**dict(zip(names, totals, strict=True)), **more}
    return pb.Usage(**fields)


def response(
    request_id: str, questions: list[wire.Question], replies: dict[wire.Question, wire.Reply]
) -> pb.QueryResponse:
    """Encode the replies so far."""
    message = pb.QueryResponse(request_id=request_id)
    wire.encode_replies(questions, replies, into=message)
    return message


def correction(request: pb.CorrectAnswerRequest) -> tuple[wire.Question, Answer | None, str]:
    """Decode a correction's question, new answer and reason."""
    if len(request.reason) > _LONGEST_REASON:
        raise InvalidInput(f"a reason may have {_LONGEST_REASON:,} characters")
    question = wire.decode_question(request.question)
    if not request.HasField("answer"):
        return question, None, request.reason
    if not isinstance(value := wire.decode_reply(request.answer), str | int | None):
        raise InvalidInput("a correction is a label, true or false, or cannot_say")
    return question, Answer(value), request.reason


def limits(message: pb.Limits) -> Limits:
    """Decode limits."""
    if min(message.max_queries, message.max_cost_micros) < 0:
        raise InvalidInput("a limit cannot be negative")
    return Limits(
        queries=wire.optional(message, "max_queries"),
        money=wire.optional(message, "max_cost_micros"),
    )


def round_of(request: pb.QueryRequest) -> Round | None:
    """Decode a batch's place in a recovery, if it has one."""
    if not request.HasField("round"):
        return None
    return Round(request.round, wire.optional(request, "room"), wire.optional(request, "seed"))


def pinned(request: pb.StartRecoveryRequest) -> tuple[dict[str, str], int | None]:
    """Decode a recovery's inputs and seed."""
    _check_size(pb.StartRecoveryRequest(inputs=request.inputs).ByteSize())
    return dict(request.inputs), wire.optional(request, "seed")


def more_ids(ids: list[str], request: pb.StartRecoveryRequest, source: Source) -> list[str]:
    """Add a message's ids to `ids`, unless there are then more than a recovery can have."""
    if len(ids) + len(request.ids) > wire.MAX_IDS:
        raise InvalidInput(f"a recovery may have at most {wire.MAX_IDS:,} items")
    if source.size is not None and len(ids) > source.size:
        raise InvalidInput(f"the source has only {source.size:,} items, so some ids are unknown")
    wire.check_ids(more := list(request.ids))
    ids += more
    return ids


def result(request: pb.FinishRecoveryRequest) -> dict[str, object]:
    """Decode a recovery's result, as it goes into the log."""
    _check_size(request.ByteSize())
    guarantee = request.guarantee
    if not (0 <= guarantee.max_error <= 1 and 0 <= guarantee.confidence <= 1):
        raise InvalidInput("a guarantee's max_error and confidence must be from 0 to 1")
    return {
        "software": request.software,
        "guarantee": {
            "assumption": guarantee.assumption or None,
            "max_error": wire.optional(guarantee, "max_error"),
            "confidence": wire.optional(guarantee, "confidence"),
            "unlabelled": guarantee.unlabelled,
        },
        "labels_digest": request.labels_digest,
    }


def _check_size(size: int) -> None:
    if size > _MAX_DETAILS_BYTES:
        raise InvalidInput(
            f"a recovery's description may have {_MAX_DETAILS_BYTES:,} bytes, but this has {size:,}"
        )
