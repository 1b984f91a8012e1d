"""The serving process. It puts the parts together, opens the listeners, and keeps its children running.

This is wiring only, and no decision about a call is made here. Agents are served only while the operator's
listener is, so that somebody can always stop them.
"""
