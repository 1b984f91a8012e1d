"""Compaction: choosing its moment, and re-grounding the agent afterwards."""
