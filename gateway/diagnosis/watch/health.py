"""The two signals that are not about an agent, and the heartbeat. Each check blocks."""

import http.client
import json
import logging
import urllib.request
from contextlib import closing
from urllib.parse import urlsplit

from gateway.base.home import Home
from gateway.log import LogUnavailable, verify
from gateway.log.heads import own_keys

logger = logging.getLogger(__name__)

_TIMEOUT = 5.0


def log_fault(home: Home) -> str | None:
    """The first thing that `log verify` would name."""
    try:
        keys = own_keys(home.log_key)
    except (LogUnavailable, OSError) as error:
        return str(error)
    if not keys and not home.log.exists():
        return None  # nothing has ever been written
    problems = verify(home.log, keys=keys).problems
    return str(problems[0]) if problems else None


def gateway_fault(home: Home) -> str | None:
    """A gateway that is shut down takes its address away, so only a dead or hung one is a fault."""
    try:
        url = json.loads(home.addresses.read_bytes())["agent"]
    except (OSError, ValueError, LookupError, TypeError):
        return None
    try:
        with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=_TIMEOUT)) as connection:
            connection.request("GET", "/healthz")
            status = connection.getresponse().status
    except (OSError, http.client.HTTPException) as error:
        return f"{url} does not answer ({error})"
    return None if status == 200 else f"{url} answers {status}"


def beat(url: str) -> None:
    try:
        urllib.request.urlopen(url, timeout=_TIMEOUT).close()
    except (OSError, http.client.HTTPException) as error:
        logger.warning("The heartbeat was not delivered (%s).", type(error).__name__)  # the URL is a secret
