"""Reads the user's array, data frame or sparse matrix, once, at the edge."""

import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oraclust.errors import InvalidInput

_SHORTEST_COUNT = 8  # rows, below which a measurement could count up by chance


@dataclass(frozen=True, eq=False)
class Features:
    """Points that may have categories and gaps, as numbers.

    Attributes:
        values: n × m floats, with NaN where one is missing; or a SciPy CSR array.
        names: Of the columns.
        categories: By position, the columns whose values only number their categories from 0, each
            with those categories' names, if they are known.
    """

    values: Any
    names: Sequence[object]
    categories: Mapping[int, Sequence[str]] = field(default_factory=dict)

    def __len__(self) -> int:
        return int(self.values.shape[0])

    @property
    def sparse(self) -> bool:
        """Whether `values` is a CSR array."""
        return not isinstance(self.values, np.ndarray)

    def simplest(self) -> "NDArray[np.floating[Any]] | Features":
        """Return `values` if they are plain numbers with no gap, and else these features."""
        return (
            self if self.sparse or self.categories or np.isnan(self.values).any() else self.values
        )


def as_features(X: Any, categorical: Collection[object] = ()) -> Features:
    """Return `X` in float32 if it was no finer than that, else in float64.

    Args:
        categorical: The names of columns that hold categories even if they look like numbers.

    Raises:
        InvalidInput: naming the row and column of the first value at fault.
    """
    if isinstance(X, Features):
        return X
    if hasattr(X, "tocsr") and X.ndim == 2:
        return _sparse(X)
    cells = X if hasattr(X, "shape") and hasattr(X, "columns") else _array(X)
    _check_shape(cells.shape)
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf" and not categorical:
        features = Features(_floats(cells, range(cells.shape[1])), range(cells.shape[1]))
    else:
        features = _by_column(cells, categorical)
    if (infinite := np.isinf(features.values)).any():
        row, at = np.argwhere(infinite)[0]
        raise _fault(features.values[row, at], row, features.names[at], "which is not finite")
    return features


def _array(X: Any) -> NDArray[Any]:
    try:
        cells = np.ma.filled(X.astype(float), np.nan) if np.ma.is_masked(X) else np.asarray(X)
    except ValueError as error:
        widths = [np.size(np.asarray(row, dtype=object)) for row in X]
        for row in (row for row, width in enumerate(widths) if width != widths[0]):
            raise InvalidInput(
                f"X is ragged: row {row} has {widths[row]} values, but row 0 has {widths[0]}"
            ) from None
        raise InvalidInput(f"X is not a table: {error}") from None
    if cells.dtype.kind in "cmMV":
        raise InvalidInput(f"X must hold real numbers, not {cells.dtype}")
    return np.asarray(X, dtype=object) if cells.dtype.kind in "US" else cells


def _check_shape(shape: tuple[int, ...]) -> None:
    if shape[:1] == (0,):
        raise InvalidInput("X has no rows")
    if len(shape) != 2:
        raise InvalidInput(
            f"X must have one row for each point, but its shape is {shape}. "
            "For a single feature, pass X.reshape(-1, 1)."
        )
    if not shape[1]:
        raise InvalidInput("X has no columns")


def _sparse(X: Any) -> Features:
    from scipy.sparse import csr_array

    _check_shape(X.shape)
    values = csr_array(X, copy=True)
    values.sum_duplicates()
    if values.dtype.kind not in "biuf" or not np.isfinite(values.data).all():
        raise InvalidInput("a sparse X must hold finite real numbers")
    return Features(values.astype(_precision(values.dtype)), range(X.shape[1]))


def _by_column(table: Any, categorical: Collection[object]) -> Features:
    blocks, names, categories = [], list[object](), {}
    for name, cells, declared in _columns(table):
        first = next((cell for cell in cells if not _is_missing(cell)), None)
        if hasattr(first, "isoformat") or cells.dtype.kind in "cmMV":
            raise InvalidInput(f"the column {name!r} of X has {first}: make real numbers of it")
        if cells.dtype == object and isinstance(first, list | tuple | np.ndarray):
            cells = _array([[np.nan] * len(first) if _is_missing(c) else c for c in cells])
        if cells.ndim == 2:
            names += (parts := [f"{name}[{at}]" for at in range(cells.shape[1])])
            blocks.append(_floats(cells, parts))
            continue
        block, levels = _column(cells, name, declared or name in categorical)
        if levels is not None:
            categories[len(names)] = levels
        elif table.shape[1] > 1 and _counts_rows(block):
            warnings.warn(f"the column {name!r} of X only numbers the rows: drop it", stacklevel=1)
        names.append(name)
        blocks.append(block)
    return Features(np.column_stack(blocks), names, categories)


def _columns(table: Any) -> Iterator[tuple[object, NDArray[Any], bool]]:
    """Yield each column's name and cells, and whether its type says that they are categories."""
    if isinstance(table, np.ndarray):
        yield from ((at, cells, False) for at, cells in enumerate(table.T))
        return
    pandas = hasattr(table, "iloc")
    for at, name in enumerate(table.columns):
        series = table.iloc[:, at] if pandas else table[:, at]
        cells = np.asarray(series.to_numpy())
        if pandas and cells.dtype == object:
            cells = series.to_numpy(dtype=object, na_value=None)
        yield name, cells, str(series.dtype).lower().startswith(("categor", "enum"))


def _column(cells: NDArray[Any], name: object, coded: bool) -> tuple[Any, list[str] | None]:
    """Return a column's numbers; or else the numbers of its categories, and their names."""
    if not coded:
        try:
            return _floats(cells[:, None], [name])[:, 0], None
        except InvalidInput:
            present = [cell for cell in cells if not _is_missing(cell)]
            if cells.dtype != object or any(isinstance(cell, Number) for cell in present):
                raise
    codes: dict[str, int] = {}
    numbered = [
        np.nan if _is_missing(cell) else codes.setdefault(_spelling(cell), len(codes))
        for cell in cells.tolist()
    ]
    return np.array(numbered, dtype=np.float32), list(codes)


def _floats(cells: NDArray[Any], names: Sequence[object]) -> NDArray[np.floating[Any]]:
    try:
        floats = cells.astype(_precision(cells.dtype), copy=False)
    except (TypeError, ValueError, OverflowError):
        row, at = next(at for at, cell in np.ndenumerate(cells) if not _is_number(cell))
        raise _fault(repr(str(cells[row, at])), row, names[at], "which is not a number") from None
    if cells.dtype.kind in "iu" and np.abs(floats).max() > 2**53:
        for name, given, rounded in zip(names, cells.T, floats.T, strict=True):
            if len(np.unique(rounded)) < len(np.unique(given)):
                raise InvalidInput(
                    f"X has integers in column {name!r} that are too large for floating point to "
                    "tell apart. Subtract the column's minimum."
                )
    return floats


def _precision(dtype: np.dtype[Any]) -> type[np.floating[Any]]:
    return np.float32 if dtype.kind == "f" and dtype.itemsize <= 4 else np.float64


def _counts_rows(numbers: NDArray[Any]) -> bool:
    return len(numbers) >= _SHORTEST_COUNT and bool((numbers[1:] == numbers[:-1] + 1).all())


def _is_missing(cell: object) -> bool:
    return cell is None or (isinstance(cell, float | np.floating) and bool(np.isnan(cell)))


def _spelling(cell: object) -> str:
    """A frame turns the category 1 into 1.0 when its column has a gap."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _is_number(cell: Any) -> bool:
    try:
        return cell is None or isinstance(float(cell), float)
    except (TypeError, ValueError, OverflowError):
        return False


def _fault(cell: object, row: int, column: object, why: str) -> InvalidInput:
    return InvalidInput(f"X has {cell} in row {row}, column {column!r}, {why}")
