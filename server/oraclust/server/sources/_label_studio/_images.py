"""A cell that names an image: a URL, or a file that is sent along."""

import mimetypes
from base64 import b64encode
from pathlib import Path

from oraclust.errors import InvalidInput

_LARGEST_BYTES = 2_000_000
_URLS = ("http://", "https://", "s3://", "gs://", "azure-blob://", "/data/", "data:image/")


def image_file(cell: str, folder: Path) -> Path | None:
    """Return the file that `cell` names, or `None` for a URL. It must be an image in `folder`."""
    if cell.startswith(_URLS):
        return None
    path = (folder / cell).resolve()
    is_image = (mimetypes.guess_type(path)[0] or "").startswith("image/")
    if not (is_image and path.is_relative_to(folder.resolve()) and path.is_file()):
        raise InvalidInput(f"{cell!r:.200} is no URL, and no image file within {folder.resolve()}")
    if path.stat().st_size > _LARGEST_BYTES:
        raise InvalidInput(f"the image {cell!r} has more than {_LARGEST_BYTES:,} bytes: give a URL")
    return path


def image_url(cell: str, folder: Path) -> str:
    """Return a URL that shows the image."""
    if (path := image_file(cell, folder)) is None:
        return cell
    return f"data:{mimetypes.guess_type(path)[0]};base64,{b64encode(path.read_bytes()).decode()}"
