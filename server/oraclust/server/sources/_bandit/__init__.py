"""The `bandit` source: arms that are simulated, or replayed from a log."""

from ._settings import BanditSettings

__all__ = ["BanditSettings"]
