"""For `doctor`: which agents are confined to the sandbox of `anchorgate run`."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field

from gateway.base.document import DocumentError
from gateway.base.home import Home
from gateway.base.role import Role
from gateway.base.sandbox_wire import SandboxFiles
from gateway.harnesses.hook_command import TOKEN
from gateway.harnesses.settings_files import CannotConnect, as_owner_of, read
from gateway.harnesses.site import Finding, Site
from gateway.state.database import StateUnavailable, open_database
from gateway.state.keys import BadToken, Keyring


@dataclass
class Confinement:
    files: SandboxFiles
    agents: set[str] = field(default_factory=set)  # Those that have a token.
    connected: dict[Site, str] = field(default_factory=dict)  # The agent whose token each harness holds.

    @classmethod
    def of(cls, home: Home, sites: Sequence[Site]) -> "Confinement":
        """If the tokens cannot be read, no harness counts as confined."""
        found = cls(SandboxFiles(home))
        if not home.latch.exists():  # Opening a database would create one.
            return found
        with suppress(DocumentError, StateUnavailable, OSError):
            with as_owner_of(home.root), closing(open_database(home)) as database:
                keyring = Keyring(database, home.keys_stamp)
                found.agents = {key.name for key in keyring.keys if key.role == Role.AGENT}
            for site in sites:
                with suppress(BadToken, CannotConnect, OSError):
                    token = (read(site.hook_folder / TOKEN, site.hook_owner) or "").strip()
                    found.connected[site] = keyring.identify(token, even_if_stale=True).name
        return found

    def covers(self, site: Site) -> bool:
        return site in self.connected and self.files.is_confined(self.connected[site])

    @property
    def covers_all(self) -> bool:
        """Whether some agent is confined, every connected harness is, and none has left its sandbox."""
        return (
            any(map(self.files.is_confined, self.agents))
            and all(map(self.covers, self.connected))
            and not any(map(self.files.has_left, self.agents))
        )

    def findings(self) -> Iterator[Finding]:
        fix = "Start it with `anchorgate run`, and in no other way."
        for agent in sorted(self.agents):
            if self.files.is_confined(agent):
                yield Finding("confined", "ok", f"`{agent}` is confined: its calls come from its sandbox.")
            elif self.files.has_left(agent):
                text = f"`{agent}` is not confined: it has called from outside its sandbox."
                yield Finding("confined", "warn", text, fix)
            else:  # It may have an account or a host of its own, or not be in use.
                yield Finding("confined", "note", f"`{agent}` is not confined: it has not run in a sandbox.")
