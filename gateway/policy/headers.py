"""Which of a request's headers change what the call means.

Dropping such a header would run another call than the agent asked for, on another account for example.
So each one is either passed on, where the policy can match it and an approval is bound to it, or it
makes the call a mistake to refuse. The other headers that are not passed on are safe to drop.
"""

import re
from collections.abc import Collection, Mapping

# These describe the client, its connection or its sign-in to the gateway, whatever words they contain.
_ABOUT_THE_CLIENT = re.compile(
    r"""(?:accept|access-control|anchorgate|proxy|sec|x-b3|x-datadog|x-forwarded|x-stainless)(?:-.*)?
      | (?:.*-)?(?:authorization|api-?key|signature|telemetry|user-agent|trace(?:-id|-context)?)
      | (?:.*-)?(?:(?:request|correlation|invocation)-id|idempotency-key)
      | (?:.*-)?(?:app|cli|client|lib|library|os|package|runtime|sdk)(?:-(?:id|info|name|request|version))?
      | (?:.*-)?client-.*|content-(?:encoding|language|length|type)|prefer""",
    re.VERBOSE,
)
_API_VERSION = re.compile(r"(?:.*-)?(?:api)?version")
# Clients tunnel other methods through POST. On a read this header means nothing that a client relies on.
_METHOD_OVERRIDE = re.compile(r"x-(?:http-method|(?:http-)?method-override)")
# A name with one of these words says for whom a call acts, where it acts, or how.
_SELECTING = re.compile(
    r"""(?:.*-)?(?:
        (?:sub)?account|act-as|acting|actor|as-user|assertion|behalf|business|channel|company|context|customer
      | delegated?|impersonat\w+|(?:anchor)?mailbox|member|merchant|org|organi[sz]ation|owner|partner
      | principal|profile|role|run-as|seller|select|subject|subuser|sudo|team|tenant|user
      | bucket|database|env|environment|location|marketplace|namespace|project|realm|region|root|schema|scope
      | shop|site|space|store|workspace|zone
      | acl|action|arg|beta|cascade|depth|destination|dry-?run|force|livemode|method|mode|override|overwrite
      | preview|recursive|revision|sandbox|soapaction|source|target|test|upload|validate|(?:api)?version
    )(?:id)?(?:-.*)?|content-range""",
    re.VERBOSE,
)


def changes_meaning(name: str, upstream: str) -> bool:
    """Whether this header selects something. One that bears the upstream's own name is taken to."""
    name = name.lower().replace("_", "-")
    if _ABOUT_THE_CLIENT.fullmatch(name):
        return False
    is_its_own = name.removeprefix("x-").startswith(f"{upstream.lower()}-")
    return is_its_own or _SELECTING.fullmatch(name) is not None


def to_pass(
    method: str, sent: Mapping[str, str], upstream: str, listed: Collection[str], fixed: Mapping[str, str]
) -> frozenset[str]:
    """The names to pass on: those that are `listed`, and any that names a version of the API.

    An SDK sends its version with every call, and it selects no other data. The gateway sets the `fixed`
    headers itself. A ValueError says which header could be neither passed on nor dropped.
    """
    passed = set(listed)
    for name, value in sent.items():
        if name in listed or not changes_meaning(name, upstream):
            continue
        if method in ("GET", "HEAD") and _METHOD_OVERRIDE.fullmatch(name):
            continue
        if name in fixed:
            if value != fixed[name]:
                raise ValueError(f"The gateway sets the header `{name[:80]}` to another value; leave it out.")
        elif _API_VERSION.fullmatch(name):
            passed.add(name)
        else:
            raise ValueError(
                f"The header `{name[:80]}` changes what this call means, and this upstream does not take it."
            )
    return frozenset(passed)
