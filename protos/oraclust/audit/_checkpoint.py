"""What an auditor keeps, to know later that the log has only grown."""

import json
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from oraclust.errors import InvalidInput
from oraclust.output import replacing

from ._reading import opened


class Checkpoint(NamedTuple):
    """The log had `size` entries, and the last had this `hash`."""

    size: int
    hash: str

    def save(self, path: str | PathLike[str]) -> None:
        """Write it as JSON."""
        if Path(path).suffix.lower() != ".json":
            raise InvalidInput(f"a checkpoint's file must end in .json, not be {path}")
        with replacing(Path(path)) as file:
            print(json.dumps(self._asdict()), file=file)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Checkpoint":
        """Read what `save` wrote."""
        with opened(path) as file:
            document = json.load(file)
        match document:
            case {"size": int(size), "hash": str(hash)} if size >= 0:
                return cls(size, hash)
        raise InvalidInput(f"{path} is no checkpoint: it must have a size and a hash")
