"""No gateway outlasts a test file: workers take files in any order, so none may depend on another."""

import gc
import os
import socket
from collections import Counter

import pytest

gc.set_threshold(50_000)  # At the default, much of a worker's time goes into collecting.
pytest.register_assert_rewrite("tests.rig")

from tests import ROOT  # noqa: E402
from tests.rig import Gateway, Upstream, caches, forks, mail  # noqa: E402
from tests.rig.pipeline import PipelineRig  # noqa: E402

# These play rounds of faults or floods against a running server.
_FAULT_ROUNDS = [
    ROOT / "tests" / path
    for path in (
        "faults",
        "pipeline/grants/test_one_grant_for_each_call.py",
        "server/test_blocked_console.py",
        "server/test_floods.py",
        "server/test_halted_flood.py",
        "server/test_storage_faults.py",
        "server/test_stuck_database.py",
    )
]


def pytest_configure(config):
    caches.share()
    if config.getoption("numprocesses") and not hasattr(config, "workerinput"):
        forks.share_helper()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`make test-system` has the fault rounds, and what may skip for want of a program or of root."""
    for item in items:
        may_skip = any(mark.kwargs["reason"] != "needs Linux" for mark in item.iter_markers("skipif"))
        if may_skip or "chromium" in item.fixturenames or any(map(item.path.is_relative_to, _FAULT_ROUNDS)):
            item.add_marker("system")
    # Files whose tests start their own gateways are slow. They go first, so that none is left to run alone.
    starts = Counter(item.path for item in items if "own_gateway" in item.fixturenames)
    items.sort(key=lambda item: -starts[item.path])
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = (
            "failed",
            f"CI runs every test, but this one skipped: {report.longrepr}",
        )
    return report


@pytest.fixture(scope="session")
def dead_port():
    """A loopback port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture(scope="module")
def lasting_upstream():
    upstream = Upstream()
    yield upstream
    upstream.close()


@pytest.fixture
def upstream(lasting_upstream):
    lasting_upstream.reset()
    yield lasting_upstream
    lasting_upstream.released.set()


@pytest.fixture(scope="module")
def lasting_gateway(tmp_path_factory, lasting_upstream, dead_port):
    settings = mail.settings(lasting_upstream, dead_port=dead_port)
    gateway = Gateway(tmp_path_factory.mktemp("home"), settings, mail.POLICY, {"MAIL_KEY": mail.KEY})
    yield gateway.start()
    gateway.close()


@pytest.fixture
def gateway(lasting_gateway, upstream):
    """One gateway for many tests, which keep apart by each having an agent of its own."""
    yield lasting_gateway
    lasting_gateway.resume()


@pytest.fixture
def agent(gateway):
    with gateway.agent() as agent:
        yield agent


@pytest.fixture
def own_gateway(tmp_path, upstream, dead_port):
    """Starts a gateway for this test alone. `traits` are attributes of `Gateway`."""
    started = []

    def start(more="wait: 0s", policy=mail.POLICY, prefix=(), **traits):
        settings = mail.settings(upstream, more, dead_port)
        started.append(Gateway(tmp_path / f"home{len(started)}", settings, policy, {"MAIL_KEY": mail.KEY}))
        vars(started[-1]).update(traits)
        return started[-1].start(prefix)

    yield start
    for gateway in started:
        gateway.close()


@pytest.fixture
def rig(tmp_path):
    """Makes a pipeline in this process, for logic that needs no listener."""
    made = []

    def make(policy=mail.POLICY, settings="wait: 0s"):
        made.append(PipelineRig(tmp_path / f"rig{len(made)}", policy, settings))
        return made[-1]

    yield make
    for each in made:
        each.close()
