"""Confining a program with bubblewrap. It needs Linux, and neither root nor a second account.

`process` starts a sandbox and ends it. `layout` says which files exist inside, `environment` which variables,
and `syscalls` which system calls. `relay` is the only network, and `streams` the only terminal.

- Whatever is not named is not there.
- If any part cannot be set up, the command does not start. Nothing ever runs unconfined instead.
- Nothing that an agent could have written, such as a link or a script's first line, widens a later sandbox.
"""
