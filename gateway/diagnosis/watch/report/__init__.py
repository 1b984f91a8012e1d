"""The incident report: one page for the morning after, made from the log alone.

`facts` reads the log, and `page` renders what it found.
"""
