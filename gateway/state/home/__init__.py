"""The home folder, which holds all that a gateway keeps.

`layout` names its files and `first_run` creates them; `formats` refuses those of a later release. `replica`
says what a home is among others, `whole_log` reads its log with theirs, and `retention` archives it.
Importing the package loads only `layout`.
"""
