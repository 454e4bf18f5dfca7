"""The PostgreSQL store, for many workers and many users."""

from citemem.errors import MissingExtra

try:
    import psycopg  # noqa: F401
    import psycopg_pool  # noqa: F401
except ImportError as error:
    raise MissingExtra("postgres") from error

from citemem.stores.postgres.store import PostgresStore

__all__ = ["PostgresStore"]
