"""One event in the ledger."""

import json
from datetime import UTC, datetime
from decimal import Decimal
from enum import StrEnum
from typing import Any, NamedTuple


class Outcome(StrEnum):
    """What an entry records."""

    SENT = "sent"
    """A question is on its way to the source, and its price is held."""
    BOUGHT = "bought"
    """The source answered, and the run was charged."""
    CACHED = "cached"
    """The run got an answer that was bought before, free."""
    VOIDED = "voided"
    """The source gave no answer and made no charge."""
    LOST = "lost"
    """The source may have charged for an answer that never arrived, so the run was charged."""
    REFUSED = "refused"
    """Questions were not sent, because they would have passed a limit."""
    CANCELLED = "cancelled"
    """A run asked for its pending questions to be withdrawn."""
    CORRECTED = "corrected"
    """An answer was replaced or withdrawn."""
    OPENED = "opened"
    """A run was created."""
    LIMITED = "limited"
    """The limits of a run, a principal or a source changed."""
    STARTED = "started"
    """A recovery's inputs were pinned to a run."""
    FINISHED = "finished"
    """A recovery delivered its labels."""
    GRANTED = "granted"
    """A token was created."""
    REVOKED = "revoked"
    """A token was revoked."""
    ERASED = "erased"
    """The payloads of earlier entries were removed."""


class Entry(NamedTuple):
    """An entry. audit.proto describes each field; those before `hash` are hashed, in this order."""

    format: int
    sequence: int
    time: str
    principal: str
    run: str
    source: str
    source_version: str
    request_id: str
    outcome: str
    quantity: int
    cost_micros: int
    supersedes: int
    payload_digest: str
    hash: str
    salt: str
    payload: str

    @property
    def cost(self) -> Decimal:
        """What was charged, in the server's currency."""
        return Decimal(self.cost_micros) / 1_000_000

    @property
    def details(self) -> dict[str, Any]:
        """The payload, parsed."""
        return dict(json.loads(self.payload or "{}"))

    @property
    def items(self) -> list[str]:
        """The ids that its question is about, if it has one."""
        question = self.details.get("question", {})
        return list(question.get("pair") or filter(None, map(question.get, ["label", "arm"])))


def stamp(moment: datetime) -> str:
    """Return a time as entries have it, in which form text sorts as time does."""
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="microseconds") + "Z"
