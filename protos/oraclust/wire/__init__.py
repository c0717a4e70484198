"""Values to and from the protocol's messages, once for both ends."""

from ._arrays import decode_array, encode_array
from ._errors import decode_failure, decode_status, encode_failure, encode_status
from ._fields import optional
from ._limits import (
    KEEPALIVE_MS,
    MAX_BATCH,
    MAX_IDS,
    MAX_LABEL_BYTES,
    MAX_NUMBERS,
    MAX_PAGE,
    MAX_PULLS,
    check_ids,
    check_name,
    is_loopback,
)
from ._money import Money, from_micros, to_micros
from ._questions import (
    Block,
    Pair,
    Question,
    Reply,
    Value,
    decode_questions,
    decode_replies,
    encode_questions,
    encode_replies,
    items_of,
    queries_in,
)

__all__ = [
    "KEEPALIVE_MS",
    "MAX_BATCH",
    "MAX_IDS",
    "MAX_LABEL_BYTES",
    "MAX_NUMBERS",
    "MAX_PAGE",
    "MAX_PULLS",
    "Block",
    "Money",
    "Pair",
    "Question",
    "Reply",
    "Value",
    "check_ids",
    "check_name",
    "decode_array",
    "decode_failure",
    "decode_questions",
    "decode_replies",
    "decode_status",
    "encode_array",
    "encode_failure",
    "encode_questions",
    "encode_replies",
    "encode_status",
    "from_micros",
    "is_loopback",
    "items_of",
    "optional",
    "queries_in",
    "to_micros",
]
