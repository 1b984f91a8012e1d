"""Work on the home folder as a whole. `gateway.base.home` names its files.

`first_run` creates what a home lacks, and `replica` says what a home is among others. `whole_log` reads its
log together with theirs, and `retention` archives it.
"""
