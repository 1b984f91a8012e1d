"""Telling which texts the operator should see before the agent does.

A finding can only withhold a text or refuse a call. Finding nothing proves nothing, and allows nothing.

`rules` matches wording, on the text as `reading` presents it. `sent` knows an echo of the agent,
`passed` a prompt that delivers a messenger input, and `addressees` whom a call is for.
"""
