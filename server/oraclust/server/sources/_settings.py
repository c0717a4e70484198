"""A source's table in the configuration."""

import re
from abc import abstractmethod
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr

from oraclust.errors import InvalidInput
from oraclust.wire import MAX_BATCH, Money, to_micros

from ._source import Source

_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


def _checked_money(amount: Money) -> Money:
    to_micros("price", amount)
    return amount


def _seconds(duration: Any) -> float:
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd]?)", str(duration))):
        raise InvalidInput('a duration is seconds, or like "30s", "15m", "12h" or "7d"')
    return float(match[1]) * _SECONDS_IN[match[2] or "s"]


def _checked_secret(secret: SecretStr) -> SecretStr:
    if not (text := secret.get_secret_value().strip()).isascii() or not text.isprintable():
        raise InvalidInput("it has a character that a header cannot carry")
    return SecretStr(text)


Price = Annotated[Money, BeforeValidator(_checked_money)]
Duration = Annotated[float, BeforeValidator(_seconds)]
Timeout = Annotated[Duration, Field(gt=0)]
Token = Annotated[SecretStr, AfterValidator(_checked_secret)]


class SourceSettings(BaseModel):
    """The base of each kind's settings. A kind is an entry point in the group oraclust.sources.

    Each key here but `price`, if it is set, overrides what the source says of itself.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    price: Price = 0
    slow: bool | None = None
    cache_for: Duration | None = None
    batch_size: int | None = Field(default=None, ge=1, le=MAX_BATCH)
    max_concurrent: int | None = Field(default=None, ge=1, le=1000)
    max_per_minute: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    poll_every: Timeout | None = None

    @abstractmethod
    def open(self, folder: Path) -> Source:
        """Return the source, or raise `InvalidInput`. Relative paths start from `folder`."""

    def apply_to(self, source: Source) -> None:
        """Give `source` the common keys, and as its secrets every `SecretStr` here."""
        for key in SourceSettings.model_fields.keys() - {"price"}:
            if (value := getattr(self, key)) is not None:
                setattr(source, key, value)
        values = [
            v for _, field in self for v in (field.values() if isinstance(field, dict) else [field])
        ]
        hidden = [value.get_secret_value() for value in values if isinstance(value, SecretStr)]
        source.secrets = [*source.secrets, *hidden]
