"""Passing an HTTP request on: `request` parses it, `client` sends it, and `reply` brings the answer back."""
