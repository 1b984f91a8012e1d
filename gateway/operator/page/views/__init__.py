"""The page's views and buttons. Each asks the API's own functions, and hands their answer to a template."""

from gateway.operator.page.views import (
    alerts,
    approvals,
    assets,
    calls,
    card,
    definitions,
    holds,
    kill,
    log,
    pins,
    policy,
    pulse,
    spending,
    timeline,
)

MODULES = (
    alerts,
    approvals,
    assets,
    calls,
    card,
    definitions,
    holds,
    kill,
    log,
    pins,
    policy,
    pulse,
    spending,
    timeline,
)
