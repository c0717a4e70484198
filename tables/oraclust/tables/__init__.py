"""Users' files in, result files out."""

from ._arrays import read_array
from ._choosing import choose_features, named
from ._digests import row_digests
from ._features import Matrix, read_features, read_finite
from ._reading import read_table
from ._table import Table
from ._writing import check_destination, write_labels

__all__ = [
    "Matrix",
    "Table",
    "check_destination",
    "choose_features",
    "named",
    "read_array",
    "read_features",
    "read_finite",
    "read_table",
    "row_digests",
    "write_labels",
]
