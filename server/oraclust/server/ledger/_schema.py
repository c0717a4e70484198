"""The tables as they are now. A change here needs a migration, and a new VERSION."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

VERSION = "1"
VERSION_TABLE = "oraclust_version"

metadata = MetaData()

# One row: the end of the chain. Every writer locks it first.
head = Table(
    "head",
    metadata,
    Column("size", BigInteger, nullable=False),
    Column("hash", Text, nullable=False),
    Column("currency", Text, nullable=False),
)

# The fields of oraclust.audit.Entry, in its order. In SQLite only an INTEGER key is the row id.
entries = Table(
    "entries",
    metadata,
    Column("format", Integer, nullable=False),
    Column(
        "sequence",
        BigInteger().with_variant(Integer, "sqlite"),
        primary_key=True,
        autoincrement=False,
    ),
    Column("time", Text, nullable=False),
    Column("principal", Text, nullable=False),
    Column("run", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("source_version", Text, nullable=False),
    Column("request_id", Text, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("quantity", BigInteger, nullable=False),
    Column("cost_micros", BigInteger, nullable=False),
    Column("supersedes", BigInteger, nullable=False),
    Column("payload_digest", Text, nullable=False),
    Column("hash", Text, nullable=False),
    Column("salt", Text, nullable=False),
    Column("payload", Text, nullable=False),
    Index("entries_by_run", "run", "sequence"),
    Index("entries_by_request", "run", "request_id"),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("principal", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("source_version", Text, nullable=False),
    Column("queries", BigInteger, nullable=False, default=0),
    Column("cached", BigInteger, nullable=False, default=0),
    Column("cost", BigInteger, nullable=False, default=0),
    Column("held_queries", BigInteger, nullable=False, default=0),
    Column("held_cost", BigInteger, nullable=False, default=0),
    Column("inputs", Text),  # JSON: what its recovery pinned
    Column("fingerprint", Text),  # of its recovery's items, as the source had them
    Column("seed", BigInteger),  # the pinned one, until a correction calls for a fresh check
    Column("heeded", BigInteger),  # the log's size when it took in corrections; NULL after erasure
    Column("result", Text),  # JSON: what its recovery last delivered
    UniqueConstraint("principal", "name", name="runs_by_name"),
    Index("runs_by_source", "source"),
)

budgets = Table(
    "budgets",
    metadata,
    Column("scope", Text, primary_key=True),  # run, principal or source
    Column("owner", Text, primary_key=True),  # the run's id, or the other's name
    Column("unit", Text, primary_key=True),  # queries or money
    Column("amount", BigInteger, nullable=False),
)

rounds = Table(
    "rounds",
    metadata,
    Column("run_id", ForeignKey("runs.id"), primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("request_id", Text, primary_key=True),
    Column("questions", Text, nullable=False),  # JSON
    Column("room", BigInteger),
)

# How many samples of each arm a run has had, which is where its next block starts.
positions = Table(
    "positions",
    metadata,
    Column("run_id", ForeignKey("runs.id"), primary_key=True),
    Column("arm", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

cache = Table(
    "cache",
    metadata,
    Column("source", Text, primary_key=True),
    Column("source_version", Text, primary_key=True),
    Column("question", Text, primary_key=True),  # JSON
    Column("content", Text, primary_key=True),
    Column("run_id", BigInteger, primary_key=True),  # that bought it, or 0 for a correction
    Column("answer", Text, nullable=False),  # JSON
    Column("entry", BigInteger, nullable=False),  # the one that bought or corrected it
    Column("time", Double, nullable=False),  # seconds since 1970
    sqlite_with_rowid=False,
)

corrections = Table(
    "corrections",
    metadata,
    Column("source", Text, primary_key=True),
    Column("source_version", Text, primary_key=True),
    Column("question", Text, primary_key=True),
    Column("entry", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)

# Open purchases only: settling one deletes its row.
purchases = Table(
    "purchases",
    metadata,
    Column("key", Text, primary_key=True),
    Column("source", Text, nullable=False),
    Column("source_version", Text, nullable=False),
    Column("question", Text, nullable=False),
    Column("content", Text, nullable=False),
    Column("run_id", ForeignKey("runs.id"), nullable=False),
    Column("request_id", Text, nullable=False),
    Column("price", BigInteger, nullable=False),  # of all its queries
    Column("entry", BigInteger, nullable=False),  # the one that sent it
    Column("lease", Text, nullable=False),
    Column("expires", Double, nullable=False),  # seconds since 1970
    Column("trouble", Text, nullable=False),
    Column("stage", Text, nullable=False),
    Column("cancelled", Boolean, nullable=False),
    Column("withdrawing", Boolean, nullable=False),  # a server has acted on that
    UniqueConstraint("source", "source_version", "question", "content", name="one_purchase_each"),
    Index("purchases_by_lease", "lease"),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Text, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("principal", Text, nullable=False),
    Column("roles", Text, nullable=False),  # JSON
    Column("create_time", Text, nullable=False),
    Column("revoke_time", Text, nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    Column("run_id", ForeignKey("runs.id"), primary_key=True),
    Column("spec", Text, nullable=False),  # JSON
    Column("state", Text, nullable=False),
    Column("report", Text, nullable=False),  # JSON
    Column("lease", Text, nullable=False),
    Column("expires", Double, nullable=False),
)

job_labels = Table(
    "job_labels",
    metadata,
    Column("run_id", ForeignKey("runs.id"), primary_key=True),
    Column("part", BigInteger, primary_key=True),
    Column("labels", Text, nullable=False),  # compact JSON: rows of id, label and origin
)
