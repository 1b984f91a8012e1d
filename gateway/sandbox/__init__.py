"""Confining a program with bubblewrap. It needs Linux, and neither root nor a second account."""
