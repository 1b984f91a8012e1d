"""Turning the ways in which opening a home can fail into one clear line."""

from collections.abc import Iterator
from contextlib import contextmanager

from gateway.cli.common import fail


@contextmanager
def explained(*also: type[Exception]) -> Iterator[None]:
    from gateway.base.document import DocumentError
    from gateway.base.home import HomeBusy
    from gateway.log import ChainBusy, LogUnavailable
    from gateway.state.alerts.notifier import BadNotifyUrl
    from gateway.state.database import StateUnavailable
    from gateway.state.home.first_run import NewerFormat, UnsafeHome

    expected: tuple[type[Exception], ...] = (
        DocumentError,
        UnsafeHome,
        HomeBusy,
        NewerFormat,
        BadNotifyUrl,
        LogUnavailable,
        StateUnavailable,
        OSError,
        *also,
    )
    try:
        yield
    except ChainBusy:
        fail("Another gateway is already serving this home.")
    except expected as error:
        fail(error)
