"""What every written file shares: it appears whole or not at all, and its text stays text."""

from ._cells import csv_cells, original
from ._replacing import check_writable, drafting, replacing

__all__ = ["check_writable", "csv_cells", "drafting", "original", "replacing"]
