"""The command that `anchorgate run` is to start: which agent it is, and what must be set up before it can."""

import os
import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from gateway.base.console import ExplainedError
from gateway.base.files import make_folder, write_whole
from gateway.base.home import Home
from gateway.base.latch import Stage
from gateway.base.role import DEFAULT_LIFETIME, TOKEN_NAME, Role
from gateway.base.sandbox_wire import Request, SandboxFiles, Terms
from gateway.connect.launch import Launch, NotNow, stopped
from gateway.connect.sandboxed_harness import SandboxedHarness, is_loopback
from gateway.harnesses import HarnessName
from gateway.harnesses.harness import Harness
from gateway.harnesses.registry import HARNESSES
from gateway.harnesses.settings_files import read
from gateway.sandbox import agent_folders, bubblewrap
from gateway.sandbox.paths import is_within

# Does what `anchorgate connect` does, given the agent's name and whether to move its MCP servers.
Connect = Callable[[Harness, str, bool], None]


@dataclass(frozen=True)
class AgentCommand:
    home: Home
    words: list[str]
    named: str | None  # None for a harness that keeps the name under which it is connected
    workspace: Path
    harness: Harness | None
    model: str | None  # the upstream whose model door it is to use

    @classmethod
    def of(
        cls,
        home: Home,
        words: list[str],
        agent: str | None,
        workspace: Path | None,
        harness: HarnessName | None = None,
        model: str | None = None,
    ) -> "AgentCommand":
        """It changes nothing. Raises ExplainedError."""
        bubblewrap.find()
        if os.geteuid() == 0:
            raise ExplainedError(
                "Run this as an ordinary user. Under root, the agent could read all of /etc."
            )
        folder = Path(os.path.abspath((workspace or Path()).expanduser()))  # noqa: PTH100 (links are kept)
        if not folder.is_dir():
            raise ExplainedError(f"There is no folder {folder}. Make it, or name another with --workspace.")
        if Path.home().resolve().is_relative_to(folder.resolve()):
            raise ExplainedError(f"The workspace cannot be all of {folder}. Name a folder with --workspace.")
        if os.sep in words[0] and Path(words[0]).exists():  # Inside, it may start in another folder.
            words = [os.path.abspath(words[0]), *words[1:]]  # noqa: PTH100
        program = Path(words[0]).name
        known = (each for each in HARNESSES.values() if each.site.program == program)
        found = HARNESSES[harness] if harness else next(known, None)
        if found is None and agent is None:
            agent = re.sub(r"[^\w.@-]", "-", program).lstrip(".@-")[:64]
        if agent is not None and not TOKEN_NAME.fullmatch(agent):
            raise ExplainedError("--agent takes a name of up to 64 letters, digits, `_`, `-`, `.` or `@`.")
        return cls(home, words, agent, folder, found, model)

    def prepare(self, connect: Connect) -> Launch:
        """Connect the harness, or issue a token, if that is yet to be done. Raises ExplainedError."""
        launch = (
            self._as_harness(self.harness, connect) if self.harness else self._as_program(str(self.named))
        )
        if launch.terms.stage >= Stage.ISOLATE:
            raise stopped(launch.agent, launch.terms.stage)
        return launch

    def _as_harness(self, harness: Harness, connect: Connect) -> Launch:
        found = SandboxedHarness.of(harness)
        found.check()
        terms, site = self._terms(token := found.token()), found.site
        agent = self.named or terms.holder or harness.name
        if token and terms.holder is None:  # A restart must not undo a revocation.
            raise ExplainedError(
                f"{harness.title}'s token is revoked or expired. Run `{site.connect_command}`."
            )
        if terms.holder not in (None, agent):
            raise ExplainedError(
                f"{harness.title} is connected as `{terms.holder}`, whose token is in its settings. "
                f"Leave --agent out, or rename it with `{site.connect_command} --agent {agent}`."
            )
        if site.managed and site.checks_managed_owner:
            raise ExplainedError(
                f"In a sandbox, {harness.title} would ignore its managed hooks. "
                f"Take them out with `sudo {site.connect_command} --undo`, and run this again."
            )
        if not is_loopback(terms.agent_url):
            raise ExplainedError(f"A sandbox has only loopback, but the hooks would call {terms.agent_url}.")
        is_covered = is_within(self.workspace.resolve(), (each.resolve() for each in terms.workspaces))
        if not (token and is_covered and self._is_current(found, terms)):
            if site.managed:
                again = f"sudo {site.connect_command} --workspace {self.workspace}"
                raise ExplainedError(f"{harness.title}'s managed hooks do not fit this run. Run `{again}`.")
            self._launch(agent, "", terms, None).check()
            agent_folders.record(self.home, [self.workspace, site.config, *terms.write])  # for the trial
            # A moved server runs outside. One that is still in the settings of a connected harness was
            # left there by the operator, or added by the agent.
            connect(harness, agent, not token and agent not in SandboxFiles(self.home).agents())
            found = SandboxedHarness.of(harness)
            terms = self._terms(token := found.token(), reload=True)
            if not (token and terms.holder == agent and self._is_current(found, terms)):
                raise ExplainedError(f"{harness.title} is not connected. `anchorgate doctor` says why.")
        return self._launch(agent, token, terms, found)

    def _is_current(self, found: SandboxedHarness, terms: Terms) -> bool:
        is_at_its_model = self.model in (None, found.site.model_upstream(terms.agent_url))
        return is_at_its_model and found.is_current(terms.agent_url, self.workspace)

    def _as_program(self, agent: str) -> Launch:
        file = SandboxFiles(self.home).of(agent) / "token"
        terms = self._terms(token := (read(file, None) or "").strip())
        if self.model and self.model not in terms.models:
            raise ExplainedError(
                f"The gateway's settings have no `upstreams.{self.model}.model`. Add it first."
            )
        if not token:
            self._launch(agent, "", terms, None).check()
            token = _issue(self.home, agent)
            make_folder(file.parent)
            write_whole(file, token.encode())
        elif terms.holder != agent:
            raise ExplainedError(
                f"The token of {agent} is revoked or expired. To get a new one, delete {file}."
            )
        return self._launch(agent, token, terms, None)

    def _launch(self, agent: str, token: str, terms: Terms, harness: SandboxedHarness | None) -> Launch:
        model = harness.site.model_upstream(terms.agent_url) if harness else self.model
        return Launch(self.home, agent, token, terms, self.workspace, self.words, harness, model)

    def _terms(self, token: str | None, *, reload: bool = False) -> Terms:
        try:
            answer = SandboxFiles(self.home).ask(Request(agent=self.named, token=token, reload=reload))
        except OSError:
            raise NotNow(
                f"No gateway answers for {self.home.root}. Start one on this account, with "
                "`anchorgate service install` or `anchorgate serve`."
            ) from None
        return Terms.model_validate_json(answer)


def _issue(home: Home, agent: str) -> str:
    """These imports take longer than all the rest of a start, and only a first run needs them."""
    from gateway.state.database import open_database
    from gateway.state.home.replica import command_log
    from gateway.state.keys import BadName, Keyring

    with closing(open_database(home)) as database, command_log(home) as log:
        keyring = Keyring(database, home.keys_stamp)
        try:
            return keyring.issue(agent, Role.AGENT, DEFAULT_LIFETIME, log, "run")[1]
        except BadName as error:
            raise ExplainedError(f"{error} Give the agent another with --agent.") from None
