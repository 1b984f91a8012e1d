"""Keeping the gateway, its agents and the bridge running under the account's own service manager.

- A unit holds no secret. Each service reads its variables from a private file in the home.
- Every path and argument reaches the program as it was given.
- A unit begins with our mark, and a file without it is never replaced or removed.
- No unit restricts its program. A sandbox needs the namespaces and mounts that such restrictions take away.
"""
