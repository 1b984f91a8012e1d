"""Chooses an upstream's transport from its settings."""

from collections.abc import Callable, Iterable

import aiohttp

from gateway.sandbox.servers import Guarded
from gateway.state.settings import Settings
from gateway.upstream.mcp.endpoint import Endpoint
from gateway.upstream.mcp.link import Link, Reader, ReportFailure
from gateway.upstream.mcp.stdio_link import StdioLink
from gateway.upstream.mcp.url_link import UrlLink
from gateway.upstream.oauth.login import Login


def link_to(
    name: str,
    settings: Settings,
    http: aiohttp.ClientSession,
    report: ReportFailure,
    guarded: Callable[[], Guarded | None],
    stopped: Callable[[str], bool] = lambda agent: False,
    secrets: Iterable[str] | None = None,
    login: Login | None = None,
) -> Link:
    """`secrets` are what to blank in replies, if that is more than these settings hold."""
    upstream = settings.upstreams[name]
    reader = Reader(login.secrets if login else secrets or settings.secrets, settings.limits.body)
    assert upstream.mcp is not None

    def report_by_name(what: str, output: str) -> None:
        report(f"The MCP server `{name}` {what}", output)

    if upstream.mcp.url:
        return UrlLink(upstream, Endpoint(upstream, http, report_by_name, login), reader, stopped)
    return StdioLink(upstream, reader, report_by_name, stopped, guarded)
