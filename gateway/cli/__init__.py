"""The `anchorgate` command, where every process starts. `main` lists the commands. The rules:

- Exit status 0 is success, 1 a finding or a failure, and 2 a usage error.
- With `--json`, standard output has only JSON.
- Text from an agent is printed with its control characters spelled out, so it cannot drive the terminal.
- Every start loads all of these modules, so a command imports what is heavy inside its own function.
"""
