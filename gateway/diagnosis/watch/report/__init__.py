"""The incident report: one page for the morning after, made from the log alone.

`facts` reads the log, `chart` lays out the picture, and `page` fills in the templates.
"""
