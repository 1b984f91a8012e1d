"""Following the conversations that pass the model door, so that each text is on record once.

- The model's words are `agent` only if the door heard the provider say them. Otherwise they are `echo`.
- A role proves no author. A prompt is `unverified`, unless a bridge, a hook or a transcript knows better.
- Nothing here changes a request or a reply, so a suspect text can only be reported.

`recorder` is what the door talks to. `memory` finds what a request adds to the agent's earlier ones, and
`recall` asks the index where the memory cannot tell. `additions` labels the rest and makes `entries` of it.
For that, `quotations` takes known lines out of a new text, `calls` keeps a call until it is clear that no
other door has it, and `summaries` recognises a compaction.
"""
