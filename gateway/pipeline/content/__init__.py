"""The content that a call acts on but does not carry: a script on the agent's disk, a draft at an upstream.

It is inspected for the card and again just before the approval is spent, and the approval is bound to it.
`files` deals with the agent's disk, `fetched` and `mail` with an upstream's reply, `item` is what a card
keeps of either, and `inspection` gathers all of it for one call. None of them can let a call run.
"""
