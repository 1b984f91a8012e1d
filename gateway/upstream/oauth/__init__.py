"""Signing in to upstreams by OAuth.

`sign_in` is what `anchorgate login` does, with `discovery` for an MCP server and `callback` for the browser's
answer. `login` keeps the access token fresh for the calls. Both get their tokens from `token_endpoint`.
"""
