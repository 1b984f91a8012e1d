"""What in a settings file may be a secret. A diff shows lines that we did not change, too."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml

from gateway.connect import formats
from gateway.log.shapes import is_secret_key

_PRIVATE = ("env", "headers", "http_headers", "notify")
_ADDRESSES = ("url", "httpUrl")


def secrets_in(file: Path, text: str | None) -> set[str]:
    try:
        if file.suffix == ".yaml":
            return secrets_of(yaml.safe_load(text or ""))
        return secrets_of(formats.plain(formats.parse(file, text)))
    except (formats.CannotConnect, yaml.YAMLError, ValueError, RecursionError):
        return set()  # not a settings file; the redactor still knows secrets by their shape


def secrets_of(settings: Any) -> set[str]:
    return set(_secrets(settings))


def _secrets(value: Any, key: str = "", *, private: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _secrets(each, str(name), private=private or name in _PRIVATE)
    elif isinstance(value, list):
        for flag, word in pairwise(["", *value]):
            name = flag if isinstance(flag, str) and flag.startswith("-") and "=" not in flag else ""
            yield from _secrets(word, name, private=private or name in ("--header", "-H"))
    elif isinstance(value, str) and not value.startswith("/"):  # the operator needs to see paths
        name, _, assigned = value.partition("=")
        if private or is_secret_key(key):
            yield value
        elif key in _ADDRESSES:
            yield urlsplit(value).query
        elif is_secret_key(name):
            yield assigned
