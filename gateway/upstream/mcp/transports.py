"""Chooses an upstream's transport from its settings."""

from collections.abc import Callable

import aiohttp

from gateway.state.settings import Settings
from gateway.upstream.mcp.http_link import HttpLink
from gateway.upstream.mcp.link import Link, Reader, ReportFailure
from gateway.upstream.mcp.stdio_link import StdioLink


def link_to(
    name: str,
    settings: Settings,
    http: aiohttp.ClientSession,
    report: ReportFailure,
    stopped: Callable[[str], bool] = lambda agent: False,
) -> Link:
    upstream, reader = settings.upstreams[name], Reader(settings.secrets, settings.limits.body)
    assert upstream.mcp is not None
    if upstream.mcp.url:
        return HttpLink(upstream.mcp.url, upstream.headers, http, reader)
    return StdioLink(
        upstream, reader, lambda what, output: report(f"The MCP server `{name}` {what}", output), stopped
    )
