"""Serving HTTP for both listeners: bounded connections and bodies, strict JSON, and problem replies.

No wait for a client is endless, and a client without a token can cost only a little. Nothing here knows a
route or checks a token.
"""
