"""Create the ledger."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table("head", *_numbers("size"), *_texts("hash", "currency"))
    op.execute(f"INSERT INTO head VALUES (0, '{'0' * 64}', '')")
    row_id = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    op.create_table(
        "entries",
        sa.Column("format", sa.Integer, nullable=False),
        sa.Column("sequence", row_id, primary_key=True, autoincrement=False),
        *_texts("time", "principal", "run", "source", "source_version", "request_id", "outcome"),
        *_numbers("quantity", "cost_micros", "supersedes"),
        *_texts("payload_digest", "hash", "salt", "payload"),
        sa.Index("entries_by_run", "run", "sequence"),
        sa.Index("entries_by_request", "run", "request_id"),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer, primary_key=True),
        *_texts("principal", "name", "source", "source_version"),
        *_numbers("queries", "cached", "cost", "held_queries", "held_cost"),
        sa.Column("inputs", sa.Text),
        sa.Column("fingerprint", sa.Text),
        sa.Column("seed", sa.BigInteger),
        sa.Column("heeded", sa.BigInteger),
        sa.Column("result", sa.Text),
        sa.UniqueConstraint("principal", "name", name="runs_by_name"),
        sa.Index("runs_by_source", "source"),
    )
    op.create_table(
        "budgets",
        *_texts("scope", "owner", "unit"),
        *_numbers("amount"),
        sa.PrimaryKeyConstraint("scope", "owner", "unit"),
    )
    op.create_table(
        "rounds",
        _run(),
        *_numbers("number"),
        *_texts("request_id", "questions"),
        sa.Column("room", sa.BigInteger),
        sa.PrimaryKeyConstraint("run_id", "number", "request_id"),
    )
    op.create_table(
        "positions",
        _run(),
        *_texts("arm"),
        *_numbers("position"),
        sa.PrimaryKeyConstraint("run_id", "arm"),
        sqlite_with_rowid=False,
    )
    cache_key = ("source", "source_version", "question", "content")
    op.create_table(
        "cache",
        *_texts(*cache_key),
        *_numbers("run_id"),
        *_texts("answer"),
        *_numbers("entry"),
        sa.Column("time", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint(*cache_key, "run_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "corrections",
        *_texts("source", "source_version", "question"),
        *_numbers("entry"),
        sa.PrimaryKeyConstraint("source", "source_version", "question", "entry"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "purchases",
        sa.Column("key", sa.Text, primary_key=True),
        *_texts(*cache_key),
        _run(),
        *_texts("request_id"),
        *_numbers("price", "entry"),
        *_texts("lease"),
        sa.Column("expires", sa.Double, nullable=False),
        *_texts("trouble", "stage"),
        sa.Column("cancelled", sa.Boolean, nullable=False),
        sa.Column("withdrawing", sa.Boolean, nullable=False),
        sa.UniqueConstraint(*cache_key, name="one_purchase_each"),
        sa.Index("purchases_by_lease", "lease"),
    )
    op.create_table(
        "tokens",
        *_texts("id", "digest", "principal", "roles", "create_time", "revoke_time"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "jobs",
        _run(),
        *_texts("spec", "state", "report", "lease"),
        sa.Column("expires", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("run_id"),
    )
    op.create_table(
        "job_labels",
        _run(),
        *_numbers("part"),
        *_texts("labels"),
        sa.PrimaryKeyConstraint("run_id", "part"),
    )


def _run() -> sa.Column[int]:
    return sa.Column("run_id", sa.Integer, sa.ForeignKey("runs.id"), nullable=False)


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, nullable=False) for name in names]


def _numbers(*names: str) -> list[sa.Column[int]]:
    return [sa.Column(name, sa.BigInteger, nullable=False) for name in names]
