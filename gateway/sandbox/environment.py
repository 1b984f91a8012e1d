"""Which variables exist inside a sandbox."""

from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase

from gateway.base.sandbox_wire import digest_of

_USUAL = (
    *("HOME", "PATH", "SHELL", "USER", "LOGNAME", "EDITOR", "VISUAL", "PAGER"),
    *("LANG", "LANGUAGE", "LC_*", "TZ"),
    *("TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "COLORTERM", "COLORFGBG", "NO_COLOR", "FORCE_COLOR"),
)
_OURS = "ANCHORGATE_"  # These hold the operator's and the bridge's tokens, so no pattern lets one in.


def allowed(outside: Mapping[str, str], patterns: Iterable[str]) -> dict[str, str]:
    patterns = (*_USUAL, *patterns)
    return {
        name: value
        for name, value in outside.items()
        if any(fnmatchcase(name, pattern) for pattern in patterns) and not name.startswith(_OURS)
    }


def without(variables: Mapping[str, str], digests: Collection[str]) -> dict[str, str]:
    """A key that the gateway holds stays outside, whatever its variable is called."""
    return {
        name: value for name, value in variables.items() if name in _USUAL or digest_of(value) not in digests
    }


def for_model(url: str, versioned_url: str, token: str) -> dict[str, str]:
    """The variables that the providers' own SDKs read."""
    return {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": token,
        "OPENAI_BASE_URL": versioned_url,
        "OPENAI_API_KEY": token,
    }


def for_gateway(agent_url: str, proxy_address: str, token: str, cut_off: Iterable[str]) -> dict[str, str]:
    """Programs differ in the case of the names that they read, and Node reads none unless it is told to.

    The hosts that are `cut_off` are not asked of the proxy, so a connection fails at once and makes no card.
    """
    proxy = f"http://agent:{token}@{proxy_address}"
    direct = ",".join(["localhost", "127.0.0.1", "::1", *cut_off])
    proxies = {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "NO_PROXY": direct}
    return {
        "ANCHORGATE_URL": agent_url,
        "ANCHORGATE_AGENT_TOKEN": token,
        **proxies,
        **{name.lower(): value for name, value in proxies.items()},
        "NODE_USE_ENV_PROXY": "1",
    }
