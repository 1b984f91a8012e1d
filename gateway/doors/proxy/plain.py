"""A plain HTTP request, which is judged whole.

The client owns its credentials for the site, so its headers pass, as do the site's cookies and redirects.
"""

import zlib
from functools import partial

import aiohttp
from yarl import URL

from gateway.base.web.exchange import Exchange, parsing
from gateway.base.web.problem import Problem
from gateway.doors.proxy.destination import Address, Destination
from gateway.doors.proxy.tunnel import IDLE_SECONDS
from gateway.upstream.http import client
from gateway.upstream.http.reply import Reply, headers_to_relay, hop_by_hop
from gateway.upstream.http.request import Request
from gateway.upstream.http.urls import Target, encode_pairs

_SET_BY_US = frozenset({"host", "content-length", "expect", "accept-encoding"})
# With these a server would act on another host, path or method than the one that was judged.
_REROUTING = frozenset({"forwarded", "x-forwarded-host", "x-host", "x-original-url", "x-rewrite-url"})
_METHOD_OVERRIDES = frozenset({"x-http-method-override", "x-http-method", "x-method-override"})


def new_session() -> aiohttp.ClientSession:
    """No connection is kept, so none is shared between agents or left uncounted."""
    return client.new_session(aiohttp.TCPConnector(limit=0, force_close=True))


async def read(exchange: Exchange, path: bytes, query: bytes, limit: int) -> Request:
    if exchange.scope["http_version"] != "1.1":
        raise Problem(400, "bad_http", "Plain requests are relayed for HTTP/1.1 only.")
    target, headers = Target.parse(path, query), exchange.headers
    # Servers in the CGI tradition read `_` as `-`.
    names = {name: name.replace("_", "-") for name in headers}
    if not _METHOD_OVERRIDES.isdisjoint(names.values()):
        raise Problem(400, "method_override", "A header overrides the method; use that method itself.")
    # git compresses its larger requests. Such a body is judged, and sent on, inflated.
    gzipped = headers.get("content-encoding", "").lower() in ("gzip", "x-gzip")
    if gzipped:
        del headers["content-encoding"]
    content = await exchange.body()
    if gzipped and content:
        content = await parsing(limit, partial(_inflate, content, limit))
    dropped = hop_by_hop(headers.get("connection", "")) | _SET_BY_US | _REROUTING
    passed = {
        name
        for name in headers
        if names[name] not in dropped and not names[name].startswith(("proxy-", "anchorgate-"))
    }
    parse = partial(Request.parse, exchange.method, target, headers, content, passed)
    return await parsing(len(content), parse)


async def send(
    session: aiohttp.ClientSession, request: Request, to: Destination, reply: Reply, address: Address
) -> None:
    url = URL.build(
        scheme="http",
        authority=Destination(str(address), to.port).authority,
        path=request.target.encoded_path,
        query_string=encode_pairs(request.target.query),
        encoded=True,
    )
    # An uncompressed reply suits every client, and can be read in the log.
    headers = {**request.headers, "host": to.authority, "accept-encoding": "identity"}
    if request.body.content_type:
        headers["content-type"] = request.body.content_type
    reply.start_clock()
    async with client.send(
        session, request.method, url, headers, request.body.content, IDLE_SECONDS, decompress=False
    ) as response:
        dropped = hop_by_hop(",".join(response.headers.getall("connection", ())))
        kept = headers_to_relay(response, dropped, "proxy-")
        await reply.relay(response, kept, IDLE_SECONDS, address=str(address))


def _inflate(content: bytes, limit: int) -> bytes:
    inflater = zlib.decompressobj(wbits=16 + zlib.MAX_WBITS)
    broken = Problem(400, "bad_encoding", "The body is not one whole gzip stream.")
    try:
        plain = inflater.decompress(content, limit + 1)
    except zlib.error:
        raise broken from None
    if len(plain) > limit:
        raise Problem(413, "too_large", f"The body inflates to more than the limit of {limit:,} bytes.")
    if not inflater.eof or inflater.unused_data:
        raise broken
    return plain
