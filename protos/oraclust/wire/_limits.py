"""What both ends agree on. Together the sizes keep every message under gRPC's 4 MiB."""

import ipaddress
from collections.abc import Sequence

from oraclust.errors import InvalidInput

MAX_BATCH = 5_000
MAX_PAGE = 1_000
MAX_IDS = 20_000_000
MAX_ID_BYTES = 256
MAX_LABEL_BYTES = 512
MAX_NAME_LENGTH = 128
MAX_PULLS = 10**15
MAX_NUMBERS = 400_000
"""In all the vectors that answer one batch."""
MAX_DIMENSION = 100_000
"""Numbers in one vector. Its entry has them as text, and must fit a message too."""

KEEPALIVE_MS = 30_000
"""A question may wait on a person for days, so only pings can tell a quiet peer from a dead one."""


def check_name(what: str, name: object) -> str:
    """Return the name of a run, a source or a request, or raise `InvalidInput`."""
    if not (isinstance(name, str) and 0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
        raise InvalidInput(
            f"{what} must have 1 to {MAX_NAME_LENGTH} printable characters, not be {name!r:.200}"
        )
    return name


def check_ids(ids: Sequence[str]) -> None:
    """Raise `InvalidInput` unless each id has a length that the protocol carries."""
    if all(ids) and 4 * max(map(len, ids), default=0) <= MAX_ID_BYTES:
        return  # short enough in any script
    for item in ids:
        if not 0 < len(item.encode()) <= MAX_ID_BYTES:
            raise InvalidInput(f"an id must have 1 to {MAX_ID_BYTES} bytes, not be {item!r:.80}")


def is_loopback(host: str) -> bool:
    """Return whether `host`, as written before the port in an address, is this machine alone."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"
