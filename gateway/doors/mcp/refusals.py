"""Saying no in JSON-RPC."""

from contextlib import suppress

from gateway.doors.mcp.results import text_result
from gateway.mcp import wire
from gateway.mcp.message import Message
from gateway.mcp.wire import Json
from gateway.provenance.origin import Origin
from gateway.refusal import Code, Refusal, signed
from gateway.web.exchange import Exchange
from gateway.web.problem import Problem

_FAILURES = (Code.OUTCOME_UNKNOWN, Code.UPSTREAM_UNREACHABLE)
_CODES = {
    **dict.fromkeys(("bad_json", "bad_encoding", "duplicate_key", "too_deep"), wire.PARSE_ERROR),
    **dict.fromkeys(("batch", "invalid_request", "too_large"), wire.INVALID_REQUEST),
    "unknown_method": wire.METHOD_NOT_FOUND,
    "invalid_params": wire.INVALID_PARAMS,
    "header_mismatch": wire.HEADER_MISMATCH,
}
_LONGEST_GLANCE = 256 * 1024


def refused(request: Message, refusal: Refusal) -> Json:
    """A refused tool call is a result, which the model is sure to be shown. A failure is an error."""
    text = signed(refusal.detail, refusal.facts)
    label = label_of(refusal)
    if request.method == "tools/call" and refusal.code not in _FAILURES:
        return wire.result(request.id, text_result(request, text, failed=True) | {"_meta": label})
    return wire.error(request.id, wire.GATEWAY_ERROR, text, {"_meta": label})


def label_of(refusal: Refusal) -> Json:
    return {wire.LABEL_KEY: {"origin": Origin.GATEWAY, "code": refusal.code, **refusal.facts}}


async def refuse(exchange: Exchange, problem: Problem) -> None:
    """For what never became a call. The HTTP status stays, since MCP gives it meaning."""
    if exchange.replying:
        return
    sent: Json = {}
    if len(content := await exchange.glance()) <= _LONGEST_GLANCE:
        with suppress(ValueError):
            sent = wire.decode(content)
    request_id = sent.get("id") if wire.is_id(sent.get("id")) and "method" in sent else None
    label = {wire.LABEL_KEY: {"origin": Origin.GATEWAY, "code": problem.code}}
    code = _CODES.get(problem.code, wire.GATEWAY_ERROR)
    response = wire.error(request_id, code, f"Anchorgate: {problem.detail}", {"_meta": label})
    status = problem.status
    if code == wire.METHOD_NOT_FOUND and wire.VERSION_KEY not in wire.part(sent, "params", "_meta"):
        status = 400 if request_id is None else 200  # with a handshake, a 404 says that the session is over
    await exchange.reply(
        status, [(b"content-type", b"application/json"), *problem.headers], wire.encode(response)
    )
