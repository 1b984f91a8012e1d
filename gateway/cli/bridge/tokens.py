"""Keeps the bridge's tokens from the agent. Whoever has the channel's token can speak as the operator."""

import ctypes
import os
import re
import sys
from typing import NamedTuple

_PR_SET_DUMPABLE = 4
_BOT_TOKEN = r"[0-9]+:[\w-]+"
_JWT = r"[\w-]+\.[\w-]+\.[\w-]+"


class Tokens(NamedTuple):
    bot: str
    channel: str
    stop: str | None


def take_tokens() -> Tokens:
    """Takes them out of the environment that children inherit. Raises ValueError for one that is unusable."""
    _bar_inspection()
    tokens = Tokens(
        _read("TELEGRAM_BOT_TOKEN", _BOT_TOKEN),
        _read("ANCHORGATE_CHANNEL_TOKEN", _JWT),
        _read("ANCHORGATE_STOP_TOKEN", _JWT) if os.environ.get("ANCHORGATE_STOP_TOKEN") else None,
    )
    # A token may be there under a second name, as the bot's is for the upstream by which the agent replies.
    for name, value in list(os.environ.items()):
        if name == "ANCHORGATE_TOKEN" or any(token and token in value for token in tokens):
            del os.environ[name]
    return tokens


def _read(name: str, shape: str) -> str:
    if not (token := os.environ.get(name, "").strip()):
        raise ValueError(f"Set {name}.")
    if not re.fullmatch(shape, token, re.ASCII):
        raise ValueError(f"{name} does not have the form of such a token.")
    return token


def _bar_inspection() -> None:
    """Linux shows a process's memory and first environment to the same user, unless it is told not to."""
    if sys.platform == "linux" and ctypes.CDLL(None, use_errno=True).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "The bridge cannot hide its memory from the agent")
