"""A source's table in the configuration."""

from abc import abstractmethod
from pathlib import Path

from pydantic import BaseModel, ConfigDict, field_validator

from oraclust.wire import Money, to_micros

from ._source import Source


class SourceSettings(BaseModel):
    """The base of each kind's settings. A kind is an entry point in the group oraclust.sources."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    price: Money = 0
    slow: bool | None = None
    """If set, it overrides what the source says of itself."""

    @field_validator("price", mode="before")
    @classmethod
    def _is_money(cls, price: Money) -> Money:
        to_micros("price", price)
        return price

    @abstractmethod
    def open(self, folder: Path) -> Source:
        """Return the source, or raise `InvalidInput`. Relative paths start from `folder`."""
