"""The tests that every source must pass, for the authors of plug-ins. See `SourceContract`."""

from ._contract import Example, SourceContract

__all__ = ["Example", "SourceContract"]
