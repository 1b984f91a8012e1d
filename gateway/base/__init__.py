"""What every other package may use: the words for a call and a refusal, and helpers with no policy in them.

It imports nothing else of ours. The warden, the client and every start of the command load parts of it, so
importing this package loads none of its modules.
"""
