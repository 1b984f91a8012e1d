"""Splits a call into `steps`: the commands of a shell line, and the files and hosts of a tool.

`tools` is the way in. `syntax`, `walk` and `simple` follow the shell's grammar, `words` its expansions,
`options` and `commands` a program's arguments, and `targets` the files and hosts that those name.
`gateway_requests` recognises the one kind of command that is left for the agent listener to judge.

- Nothing here gives a verdict. What cannot be followed is noted as a doubt, and never guessed at.
- What is known of any one program or tool is data, which `knowledge` describes.
- All work on a call is counted against one bound.
"""
