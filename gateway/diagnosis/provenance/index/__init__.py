"""The search index, which is built from the log and may be deleted at any time.

`indexer` and `calls` turn records into the rows that `store` describes. `sqlite` keeps them for a home that
is alone, and `postgres` for replicas. The indexer's process loads only this package, so it must not import
SQLAlchemy.
"""
