"""What a state machine asks in one round."""

from dataclasses import dataclass

from ._types import Rows


@dataclass(frozen=True, eq=False)
class Labels:
    """Questions of the form "which label has this row?"."""

    rows: Rows
    room: int | None = None
    """The queries that the budget still allowed. It shaped the round, so record it too."""

    def __len__(self) -> int:
        return len(self.rows)
