"""Which of the agent's headers reach the provider.

Providers and their clients add headers with every release, and a subscription works only with all of them.
So a header is passed on unless it is about the connection, or could carry a credential or redirect the key.
"""

import re
from collections.abc import Mapping

from gateway.base.web.strict_json import utf8
from gateway.doors.model.provider import Provider
from gateway.state.admission import TOKEN_HEADER
from gateway.state.settings.upstream import KEY_HEADERS
from gateway.upstream.http.reply import hop_by_hop

_OURS_TO_SET = re.compile(r"(anchorgate|proxy|content)-.*|accept-encoding|expect|origin|via|x-real-ip")
# A provider's own gateway may take its destination from a header, and would send our key there.
_UNSAFE = re.compile(
    r"(.*-)?(auth\w*|key|cookie|host|url|uri|target|provider|config|upstream|forwarded|method)(-.*)?"
)
_WHOSE_BILL = re.compile(r"(.*-)?(account|organi[sz]ation|project|workspace|user-profile)(-id)?")


def own_login(sent: Mapping[str, str], token: str, upstream: Provider) -> dict[str, str]:
    """The agent's own sign-in to the provider, if it has one and the gateway has none for this upstream."""
    if TOKEN_HEADER not in sent or upstream.has_key:
        return {}
    names = (name for name in sent if name in KEY_HEADERS or _WHOSE_BILL.fullmatch(name))
    return {name: _text(name, sent[name]) for name in names if token not in sent[name]}


def forwarded(sent: Mapping[str, str], token: str, upstream: Provider) -> dict[str, str]:
    dropped = hop_by_hop(sent.get("connection", ""))

    def is_passed(name: str) -> bool:
        plain = name.replace("_", "-")
        if name in dropped or _OURS_TO_SET.fullmatch(plain) or token in sent[name]:
            return False
        return name in upstream.passed or not (_UNSAFE.fullmatch(plain) or _WHOSE_BILL.fullmatch(plain))

    passed = {name: _text(name, value) for name, value in sent.items() if is_passed(name)}
    # A compressor on the way would gather a stream's events before it sent them.
    return passed | own_login(sent, token, upstream) | upstream.added | {"accept-encoding": "identity"}


def _text(name: str, value: str) -> str:
    return utf8(value.encode("latin-1"), f"The {name} header")
