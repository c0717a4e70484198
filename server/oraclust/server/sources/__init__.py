"""Where answers come from. Caching, budgets, retries and audit are the server's, not a source's."""

from ._file import FileSource
from ._reports import Answer, Busy, Failed, Lost, Pending, Rejected, Report
from ._secrets import blanked
from ._settings import SourceSettings, Token
from ._showing import ShowingSource
from ._source import Points, Source

__all__ = [
    "Answer",
    "Busy",
    "Failed",
    "FileSource",
    "Lost",
    "Pending",
    "Points",
    "Rejected",
    "Report",
    "ShowingSource",
    "Source",
    "SourceSettings",
    "Token",
    "blanked",
]
