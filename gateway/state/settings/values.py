"""The kinds of value that several sections of the settings share."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from gateway.base import units
from gateway.state.substitution import Expanded


def checked_url(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("expected a URL that starts with http:// or https://")
    if parts.fragment or re.search(r"\s", text):
        raise ValueError("a URL here has no spaces and no #fragment")
    return text


Duration = Annotated[float, BeforeValidator(units.seconds)]
Period = Annotated[Duration, Field(gt=0)]
Url = Annotated[Expanded, AfterValidator(checked_url)]
