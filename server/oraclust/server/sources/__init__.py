"""Where answers come from. Caching, budgets, retries and audit are the server's, not a source's."""

from ._bandit import BanditSettings
from ._file import FileSettings, FileSource
from ._settings import SourceSettings
from ._source import Answer, Failed, Pending, Points, Report, Source

__all__ = [
    "Answer",
    "BanditSettings",
    "Failed",
    "FileSettings",
    "FileSource",
    "Pending",
    "Points",
    "Report",
    "Source",
    "SourceSettings",
]
