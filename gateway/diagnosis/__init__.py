"""Everything that tries to understand what the agent was told, and what it made of it.

It may observe, label, withhold and refuse, and it never allows anything. The policy and the pipeline sit
below it, so no finding can reach a verdict. Work on foreign text is bounded.
"""
