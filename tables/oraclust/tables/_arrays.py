"""Loads NumPy's files. None is ever unpickled."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from oraclust.errors import InvalidInput

from ._sql import Database


def read_array(path: Path) -> NDArray[Any]:
    """Read a .npy file of any shape, or raise `InvalidInput`."""
    with _reading(path), path.open("rb") as file:
        return np.lib.format.read_array(file, allow_pickle=False)


def load_array(database: Database, path: Path) -> None:
    """Load a matrix. Its columns are named 0, 1 and so on."""
    columns = _columns(str(path), read_array(path))
    database.register("cells", {str(at): column for at, column in enumerate(columns)})


def load_arrays(database: Database, path: Path) -> None:
    """Load an archive. A vector is a column, and a matrix X the columns X[0], X[1] and so on."""
    with _reading(path), path.open("rb") as file:
        arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
    shapes = {name: values.shape for name, values in arrays.items()}
    if len(lengths := {shape[:1] for shape in shapes.values()}) != 1 or () in lengths:
        raise InvalidInput(
            f"{path} must hold dense arrays with one row for each point, not {shapes!r:.300}"
        )
    cells: dict[str, NDArray[Any]] = {}
    for name, values in arrays.items():
        if values.ndim != 1:
            columns = _columns(f"{path}: the array {name!r}", values)
            cells |= {f"{name}[{at}]": column for at, column in enumerate(columns)}
        elif values.dtype.kind in "US":
            text = np.char.decode(values, "utf-8") if values.dtype.kind == "S" else values
            cells[name] = text.astype(object)
        else:
            cells[name] = values.astype(values.dtype.newbyteorder("="))
    database.register("cells", cells)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, EOFError, BadZipFile) as error:
        raise InvalidInput(f"{path} cannot be read: {error}") from None


def _columns(name: str, values: NDArray[Any]) -> NDArray[Any]:
    if values.ndim != 2 or not values.shape[1] or values.dtype.kind not in "biuf":
        raise InvalidInput(
            f"{name} must hold numbers with one row for each point, "
            f"not {values.dtype} in the shape {values.shape}"
        )
    single = values.dtype.kind == "f" and values.itemsize <= 4
    return np.ascontiguousarray(values.T, dtype=np.float32 if single else np.float64)
