"""Anchorgate: a gateway that judges, records and can stop every tool call of an always-on agent.

The packages form eight layers, and each imports only lower ones. docs/architecture.md draws them. Of this
Python code only `gateway.client` is public.
"""
