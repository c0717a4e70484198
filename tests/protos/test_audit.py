"""The hashed form, which stored ledgers depend on."""

from hashlib import sha256

import pytest

from oraclust.audit import GENESIS, Entry, entry_hash, labels_digest, payload_digest, verify
from oraclust.errors import AuditBroken
from oraclust.v1 import audit_pb2

SALT = "0" * 32


def chain(size):
    entries, previous = [], GENESIS
    for sequence in range(1, size + 1):
        fields = (1, sequence, "T", "me", "é", "s", "v", "r", "bought", 1, 20, 0)
        fields += (payload_digest(SALT, "{}"),)
        previous = entry_hash(previous, fields)
        entries.append(Entry(*fields, previous, SALT, "{}"))
    return entries


def test_the_hashes_are_as_the_protocol_describes_them():
    digest = sha256(f"{SALT}{{}}".encode()).hexdigest()
    text = f"{'0' * 64}\n1\n1\nT\nme\né\ns\nv\nr\nbought\n1\n20\n0\n{digest}\n"
    assert chain(1)[0].hash == sha256(text.encode()).hexdigest()
    assert Entry._fields == tuple(field.name for field in audit_pb2.Entry.DESCRIPTOR.fields)
    document = '[["é","b"],["7",null]]'
    assert labels_digest(["é", "b"], [7, None]) == sha256(document.encode()).hexdigest()


@pytest.mark.parametrize("field", Entry._fields)
def test_an_edit_to_any_field_shows(field):
    entries = chain(3)
    value = getattr(entries[1], field)
    entries[1] = entries[1]._replace(**{field: value + type(value)(1)})
    with pytest.raises(AuditBroken, match="entry 2"):
        verify(entries)
