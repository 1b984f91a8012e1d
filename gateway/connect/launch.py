"""Starting an agent in a sandbox, under a warden of its own, and staying with it until it ends."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import gateway
from gateway.base.console import ExplainedError
from gateway.base.home import Home, url_at
from gateway.base.latch import Stage
from gateway.base.sandbox_wire import SandboxFiles, SocketName, Terms
from gateway.connect.sandboxed_harness import SandboxedHarness, is_loopback
from gateway.harnesses.model_settings import ModelDoor, ModelSettings
from gateway.sandbox import agent_folders, bubblewrap, environment
from gateway.sandbox.init_program import PASSED_ON
from gateway.sandbox.layout import Layout
from gateway.sandbox.paths import needed_to_start, programs_of
from gateway.sandbox.process import INIT_NEEDS, Plan, Sandbox
from gateway.sandbox.relay import Relay, Route
from gateway.sandbox.streams import Streams
from gateway.warden.sandboxed import SandboxWarden

_GRACE_SECONDS = 5  # For a command that has been asked to end.
# A suspended `run` would carry out no kill, while its sandbox went on.
_SUSPENDING = (signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)


class NotNow(ExplainedError):
    """The agent cannot start, for a reason that will pass."""


def stopped(agent: str, stage: int) -> NotNow:
    word = "halted" if stage == Stage.HALT else "isolated"
    return NotNow(f"{agent} is {word}, so it does not start until `anchorgate resume`.")


@dataclass(frozen=True)
class Ending:
    status: int
    was_halted: bool
    uncovered: Path | None  # a protected file that was replaced from outside, which ended the sandbox


@dataclass(frozen=True)
class Launch:
    home: Home
    agent: str
    token: str
    terms: Terms
    workspace: Path
    command: list[str]
    harness: SandboxedHarness | None
    model: str | None  # the upstream whose model door it uses

    def check(self) -> None:
        """Raise if the sandbox could not be made. It changes nothing, so it can come before `connect`."""
        bubblewrap.check()
        self._layout().check()

    def run(self) -> Ending:
        """If this raises ExplainedError or OSError, the command has not started."""
        files = SandboxFiles(self.home)
        routes, layout = self._routes(files), self._layout()
        with ExitStack() as until_drained, ExitStack() as while_running:
            streams = until_drained.enter_context(closing(Streams()))
            while_running.enter_context(files.running(self.agent))
            plan = Plan(self.command, self._environment(), list(routes), streams.inside)
            sandbox = while_running.enter_context(closing(Sandbox(layout, self._folder(), plan)))
            relay = while_running.enter_context(
                closing(Relay(zip(sandbox.listeners, routes.values(), strict=True)))
            )
            warden = SandboxWarden(self.home, self.agent, sandbox, relay, self.terms.snapshot)
            if (stage := warden.first_stage()) >= Stage.ISOLATE:
                raise stopped(self.agent, stage)
            streams.connect(sandbox.terminal)
            while_running.enter_context(_signals_to(sandbox, streams))
            agent_folders.record(self.home, layout.write)
            sandbox.go()
            was_halted = warden.guard() == Stage.HALT
            status = sandbox.status()
            while_running.close()  # A blocked console may keep us for long, though nothing runs any more.
            streams.drain(was_killed=status == 128 + signal.SIGKILL)
        return Ending(status, was_halted, sandbox.uncovered)

    @property
    def _model_settings(self) -> type[ModelSettings]:
        """The harness's own, if it is at the model door."""
        return (self.harness.site.model_settings if self.harness and self.model else None) or ModelSettings

    def _folder(self) -> Path:
        here = Path(os.path.realpath(os.curdir))
        return here if here.is_relative_to(self.workspace.resolve()) else self.workspace

    def _layout(self) -> Layout:
        terms, harness = self.terms, self.harness
        write = [self.workspace, *terms.write, *(harness.state() if harness else ())]
        written_before = [*terms.written_before, *agent_folders.recorded(self.home)]
        untrusted = [each.resolve() for each in (*write, *written_before)]
        name, search_path = self.command[0], os.environ.get("PATH", os.defpath)
        read = [*terms.read, *INIT_NEEDS, *needed_to_start(name, search_path, untrusted)]
        ours = (*gateway.__path__, *sys.path, sys.prefix, sys.executable, sys.argv[0])
        defaults = self._model_settings.sandbox_defaults
        return Layout(
            home=Path.home(),
            write=write,
            read=[*read, *(harness.read_only(self._folder()) if harness else ())],
            added=harness.settings_inside(self.workspace.resolve(), self._folder(), defaults)
            if harness
            else {},
            scratch=harness.scratch() if harness else (),
            programs=list(programs_of(name, search_path)),
            secret=terms.secret,
            guarded=[*terms.guarded, *(Path(each).absolute() for each in ours)],
            written_before=written_before,
        )

    def _environment(self) -> dict[str, str]:
        site = self.harness.site if self.harness else None
        passed = environment.allowed(
            os.environ, [*self.terms.variables, *(site.own_variables if site else ())]
        )
        agent_url, proxy_url = map(_on_loopback, (self.terms.agent_url, self.terms.proxy_url))
        cut_off = self._model_settings.optional_hosts
        ours = environment.for_gateway(agent_url, urlsplit(proxy_url).netloc, self.token, cut_off)
        if self.model:
            passed = environment.without(passed, self.terms.model_keys)
        if self.model in self.terms.models and not site:
            door = ModelDoor.at(agent_url, self.model, self.terms.models[self.model], self.token)
            ours |= environment.for_model(door.url, door.versioned_url, self.token)
        return {**passed, **(site.sandbox_variables if site else {}), **ours, "HOME": str(Path.home())}

    def _routes(self, files: SandboxFiles) -> dict[tuple[str, int], Route]:
        """Each listener has the port inside that it has outside, so that the hooks work in both."""
        routes = {}
        services = self.harness.local_services() if self.harness else ()
        for host, port in [*(("127.0.0.1", port) for port in self.terms.ports), *services]:
            to = url_at(host, port).removeprefix("http://")
            request = (
                f"CONNECT {to} HTTP/1.1\r\nhost: {to}\r\nproxy-authorization: Bearer {self.token}\r\n\r\n"
            )
            routes[_address(host), port] = Route(files.socket_path("proxy"), request.encode())
        listeners: dict[SocketName, str] = {"agent": self.terms.agent_url, "proxy": self.terms.proxy_url}
        for name, url in listeners.items():
            inside = urlsplit(_on_loopback(url))
            routes[_address(str(inside.hostname)), inside.port or 0] = Route(files.socket_path(name))
        return routes


def _on_loopback(url: str) -> str:
    return url if is_loopback(url) else f"http://127.0.0.1:{urlsplit(url).port}"


def _address(host: str) -> str:
    return "127.0.0.1" if host == "localhost" else host


@contextmanager
def _signals_to(sandbox: Sandbox, streams: Streams) -> Iterator[None]:
    def pass_on(number: int, _: object) -> None:
        sandbox.signal(number)
        if number in (signal.SIGTERM, signal.SIGHUP):
            signal.alarm(_GRACE_SECONDS)

    handlers: dict[int, Callable[[int, object], None] | signal.Handlers] = {
        **dict.fromkeys(PASSED_ON, pass_on),
        **dict.fromkeys(_SUSPENDING, signal.SIG_IGN),
        signal.SIGALRM: lambda *_: sandbox.signal(signal.SIGKILL),
        signal.SIGWINCH: lambda *_: streams.resize(),
    }
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:  # as under `nohup`
        del handlers[signal.SIGHUP]
    before = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        yield
    finally:
        signal.alarm(0)
        for number, handler in before.items():
            signal.signal(number, handler)
