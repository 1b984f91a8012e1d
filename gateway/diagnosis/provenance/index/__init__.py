"""The search index, which is built from the log and may be deleted at any time.

`indexer` follows the log, and `projection` and `calls` turn its records into the rows that `store` describes.
`sqlite` keeps them for a home that is alone, with `packing` and `trigrams`, and `postgres` for replicas. The
indexer's process loads only this package, so it must not import SQLAlchemy.
"""
