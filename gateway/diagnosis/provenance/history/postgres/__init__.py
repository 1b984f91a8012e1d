"""The index that replicas share in PostgreSQL. It is a projection of the log's shared copy.

The rows, the queries and the reading of hits are those of the index in a file. `tables` stores the rows,
`dialect` respells the queries, `search` narrows with pg_trgm, and `index` keeps it all up to date.
"""
