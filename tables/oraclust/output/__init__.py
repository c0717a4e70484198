"""What every written file shares: it appears whole or not at all, and its text stays text."""

from ._cells import inert, original
from ._replacing import check_writable, drafting, replacing

__all__ = ["check_writable", "drafting", "inert", "original", "replacing"]
