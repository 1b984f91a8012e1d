"""Who really said what.

`ingest` adds an agent's transcripts to the log, and `history` searches its `index` for a phrase's origin.
An origin comes from the channel that carried a text, never from the text. Nothing here can reach a verdict.
"""
