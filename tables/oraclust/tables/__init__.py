"""Users' files in, result files out."""

from ._reading import read_array, read_table
from ._table import Table
from ._writing import check_destination, write_labels

__all__ = ["Table", "check_destination", "read_array", "read_table", "write_labels"]
