"""A summary drops who said what, so after a compaction the agent is shown what the record holds.

`regrounding` refuses a conversation's calls until it has had its brief, and `briefing` writes that brief.
`audit` checks the `claims` of a summary against the `sources` on record. `timing` lets the agent choose the
moment of a compaction. All this can refuse a call or raise an alert, and none of it can allow anything.
"""
