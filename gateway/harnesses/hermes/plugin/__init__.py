"""Anchorgate's plugin for Hermes Agent. It runs in Hermes's own Python, and needs only the standard library.

Hermes goes on when a plugin fails to load or raises. So nothing here raises on the way to a verdict, and a
plugin that cannot attach itself refuses every call.

Whatever may wait is middleware or a wrapper, never a hook: later releases give a hook 30 seconds.
"""

import logging
from importlib import import_module
from typing import Any

_BROKEN = "Anchorgate: This did not run, because the plugin could not start. Tell your operator."


def register(ctx: Any) -> None:
    # Refusing tool calls stops no message, reply or script, so the other parts attach even if one fails.
    for part in ("turns", "messages", "cron", "calls"):
        try:
            import_module(f".{part}", __name__).attach(ctx)
        except Exception:
            logging.getLogger(__name__).exception("Anchorgate could not start, so every tool call is refused")
            ctx.register_hook("pre_tool_call", lambda **_: {"action": "block", "message": _BROKEN})
