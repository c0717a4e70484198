"""The hash chain. Stored ledgers depend on every byte of this form: change it only with FORMAT."""

from hashlib import sha256

from ._entry import Entry

FORMAT = 1
GENESIS = "0" * 64

HASHED = Entry._fields.index("hash")
_LINES = "%s\n" * (1 + HASHED)  # no hashed field can hold a line feed, so the text is unambiguous


def entry_hash(previous: str, fields: tuple[object, ...]) -> str:
    """Return the hash of an entry with these hashed `fields` that follows the hash `previous`."""
    return sha256((_LINES % (previous, *fields)).encode()).hexdigest()


def payload_digest(salt: str, payload: str) -> str:
    """Return a digest from which, once the salt is gone, the payload cannot be guessed."""
    return sha256((salt + payload).encode()).hexdigest()
