"""The `label-studio` source: people label in a Label Studio project."""

from ._source import LabelStudioSettings

__all__ = ["LabelStudioSettings"]
