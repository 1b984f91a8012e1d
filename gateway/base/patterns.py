"""RE2, for patterns that an operator wrote and for texts that an agent chose.

It takes linear time on any input, and lets other threads run meanwhile.
"""

from typing import Any

import re2


def re2_options(**settings: object) -> Any:
    """`settings` are attributes of `re2.Options`."""
    options = re2.Options()
    options.log_errors = False  # It would also report each fall back to its slower matcher.
    for name, value in settings.items():
        setattr(options, name, value)
    return options


def compile_re2(pattern: str | bytes, **settings: object) -> Any:
    """A bad pattern raises ValueError, with RE2's own reason."""
    try:
        return re2.compile(pattern, re2_options(**settings))
    except re2.error as error:
        raise ValueError(error.args[0].decode(errors="replace")) from None
