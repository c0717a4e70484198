"""Which entries are wanted."""

from dataclasses import dataclass
from datetime import UTC, datetime

from oraclust.errors import InvalidInput

from ._entry import Outcome, stamp


@dataclass(frozen=True)
class Filter:
    """An empty field leaves no entry out. The times are in the entries' own form."""

    run: str = ""
    principal: str = ""
    source: str = ""
    item: str = ""
    outcome: str = ""
    since: str = ""
    until: str = ""
    """Not included."""

    @classmethod
    def of(cls, **fields: object) -> "Filter":
        """Return a checked filter. A time is a `datetime` or ISO 8601, by default in UTC."""
        texts = {name: str(value) for name, value in fields.items() if value not in (None, "")}
        for name, text in texts.items():
            if name not in cls.__annotations__:
                raise InvalidInput(f"entries have no filter {name!r}")
            if len(text) > 256 or not (text.isprintable() or name == "item"):
                raise InvalidInput(f"no entry can have the {name} {text!r:.80}")
        if texts.get("outcome", Outcome.SENT) not in list(Outcome):
            raise InvalidInput(f"the outcomes are {', '.join(Outcome)}, not {texts['outcome']!r}")
        return cls(**texts | {name: _time(texts[name]) for name in {"since", "until"} & {*texts}})


def _time(text: str) -> str:
    try:
        moment = datetime.fromisoformat(text)
        return stamp(moment.replace(tzinfo=moment.tzinfo or UTC))
    except (ValueError, OverflowError):
        raise InvalidInput(
            f"a time is like 2027-01-31 or 2027-01-31T09:30Z, not {text!r}"
        ) from None
