"""One service's two files, as they are to be, and starting it from them."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from gateway.base.console import ExplainedError
from gateway.base.credentials import credentials_in
from gateway.base.files import make_folder
from gateway.base.home import Home
from gateway.connect.plan import Plan
from gateway.connect.service import services
from gateway.connect.service.manager import MARK, Manager
from gateway.connect.service.services import Service
from gateway.log import Redactor
from gateway.state.env_file import read_env_file, with_variables

_HEADING = "# This service's variables, as NAME=value. It reads them when it starts.\n"
_POLL_SECONDS = 0.2
_LONGEST_START = 90


class Installation:
    def __init__(self, manager: Manager, home: Home, service: Service, given: Mapping[str, str]) -> None:
        """It changes nothing. `given` is laid over the variables that the service has from before."""
        self.name = service.name
        self._manager = manager
        self._plan = Plan()
        self._file = services.variables_file(home, service.name)
        try:
            before = read_env_file(self._file) if self._file.exists() else {}
        except ValueError as error:
            raise ExplainedError(str(error)) from None
        self.variables = before | dict(given)
        self._taken = {name: value for name, value in given.items() if before.get(name) != value}
        private = self._plan.file(self._file, None)
        private.after, private.mode = with_variables(private.before or _HEADING, self._taken), 0o600

        self._unit = self._plan.file(manager.file(service.name), None)
        if os.path.lexists(self._unit.file) and MARK not in (self._unit.before or ""):
            raise ExplainedError(f"{self._unit.file} was not written by this command. Move it away first.")
        self._unit.after, self._unit.mode = manager.unit(service, services.environment()), 0o644

    @contextmanager
    def with_its_variables(self) -> Iterator[None]:
        """Only for the block, since `connect` hands this process's variables to the servers that it moves."""
        before = dict(os.environ)
        os.environ.update(self.variables)
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(before)

    def shown(self) -> list[str]:
        """Variables are only named."""
        unit, lines = self._unit, []
        if unit.before is None:
            lines += [f"{unit.file}:", *(f"    {line}".rstrip() for line in str(unit.after).splitlines())]
        elif unit.before != unit.after:
            lines += unit.diff().split("\n")
        if self._taken:
            lines.append(f"{self._file} gets from this shell: {', '.join(self._taken)}.")
        return [line.expandtabs(4) for line in lines]

    def apply(self, while_stopped: Callable[[], object] = lambda: None) -> None:
        """A service that is running as its files say is left alone."""
        if self._plan.changes or not self._manager.is_running(self.name):
            make_folder(self._file.parent)
            self._plan.apply()
            self._manager.stop(self.name)
            while_stopped()
        self._manager.start(self.name)

    def wait_until(self, is_ready: Callable[[], bool]) -> None:
        """Raises ExplainedError, with the service's last words, if it ends first or takes too long."""
        deadline = time.monotonic() + _LONGEST_START
        while (is_running := self._manager.is_running(self.name)) and time.monotonic() < deadline:
            if is_ready():
                return
            time.sleep(_POLL_SECONDS)
        what = f"is not ready after {_LONGEST_START} seconds" if is_running else "ended as soon as it began"
        lines = [
            f"{self.name} is installed, but it {what}.",
            *(f"    {line}" for line in self._manager.last_output(self.name).splitlines() if line.strip()),
            f"See `{self._manager.output_command(self.name)}`. `anchorgate service remove` takes it away.",
        ]
        raise ExplainedError("\n".join(lines))


def refuse_secrets(words: list[str], variables: Mapping[str, str]) -> None:
    """A unit can be read by others, and is copied into bug reports and repositories of dotfiles."""
    known = (each for name, value in variables.items() for each in credentials_in(name, value))
    for number, (word, blanked) in enumerate(zip(words, Redactor(known).value(words), strict=True), 1):
        if word != blanked:
            raise ExplainedError(
                f"Word {number} of the command, `{blanked}`, has a secret, and a unit must hold none. "
                "Give it in a variable or a file."
            )
