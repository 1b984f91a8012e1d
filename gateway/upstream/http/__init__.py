"""Passing an HTTP request on: parse it once, forward what was judged, and bring the reply back."""
