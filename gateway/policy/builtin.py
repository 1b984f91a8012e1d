"""The rules that no policy can remove: the agent does not manage what guards it.

They read the text of a call and its resolved paths, and stop direct attempts. Code that the agent
runs, or a DNS name that leads to the same place, is for file permissions and the operator's token to
stop. Those that need no more than a `match` are data, in policies/known/guards.yaml.
"""

import ipaddress
import os
import re
import socket
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from gateway.base.call import Call
from gateway.policy.decision import Decision, built_in_denial, needing_approval
from gateway.policy.fields import UNKNOWN_HOME, resolve_file, strings, with_resolved_files
from gateway.policy.globs import compile_reach, is_wild, normal_file, plain_host
from gateway.policy.rules import Index
from gateway.policy.shell.steps import TREE, Reading, Step
from gateway.policy.shell.targets import FILE_URL

_FILES = built_in_denial("gateway-files")
_LISTENER = built_in_denial("operator-port")
_PROCESSES = built_in_denial("gateway-processes")
_DATABASE = built_in_denial("gateway-database")
_NAME = "anchorgate"
_MAX_HOST = 1024

_URL = re.compile(r"(?:([a-z]++):(?![0-9]))?[/\\]*+([^/?#\s]*+)[^?#\s]*+(?:[?#]|\Z)", re.IGNORECASE)
_HOST_AND_PORT = re.compile(r"(\[[^\]]*+\]|[^:]*+)(?::0*([0-9]{1,5})?)?")
_ADDRESS = re.compile(r"""(?<![\w.-])(\[[\w:.]++\]|::1|[\w.-]++)(?=['"]?(?:[:/]|,? *+)0*([0-9]{1,5})\b)""")
_DATABASE_URL = re.compile(r"""\bpostgres(?:ql)?://[^/?#\s'"]*+""", re.IGNORECASE)
_HOME = r"(?:~|\$home|\$\{home\})['\"]?"
_DEFAULT_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443, "postgres": 5432, "postgresql": 5432}
_LOOPBACK_NAMES = ("localhost", "localhost.localdomain", "ip6-localhost", "ip6-loopback")

_Address = tuple[str, int | None]


@dataclass(frozen=True)
class Protected:
    """What the built-in rules guard, besides the policy's own files."""

    home: str | None
    operator_port: int | None
    operator_hosts: tuple[str, ...] = ()
    pids: tuple[int, ...] = ()
    database: tuple[tuple[str, int], ...] = ()  # The hosts and ports of the replicas' database.
    agent_urls: tuple[str, ...] = ()  # Those of the agent listener, each without a path.
    files: tuple[str, ...] = ()  # The gateway's credentials, and where links to its log lead.


class BuiltinRules:
    """Building one looks at the disk, to learn where links lead. Asking it does not."""

    def __init__(self, protected: Protected, files: list[Path], agent_home: str | None, rules: Index) -> None:
        self.protected, self._rules, self._files, self._agent_home = protected, rules, files, agent_home
        # With no home given, the variable that names it still leads somewhere that is guarded.
        self.home = str(Path(protected.home).absolute()) if protected.home else "/$ANCHORGATE_HOME"
        paths = [*files, *map(Path, protected.files), Path(self.home)]
        spellings = {str(form) for path in paths for form in (path.absolute(), path.resolve())}
        self._roots = tuple(resolve_file(path, None, None).casefold().rstrip("/") + "/" for path in spellings)
        self._services = {(_canonical(host), port): _DATABASE for host, port in protected.database}
        if (port := protected.operator_port) is not None:
            hosts = ("localhost", *protected.operator_hosts)
            self._services |= {(_canonical(host), port): _LISTENER for host in hosts}
        self._ports = {port for _, port in self._services}
        # On a shared account `~` is our own home folder, whatever the policy says.
        ours = os.path.expanduser("~")  # noqa: PTH111 (Path.home raises for a user without one)
        self._homes = {ours, agent_home or ours}
        self._reaches = compile_reach(self._spellings(self._roots, "/**"))
        secret = [f"{path.casefold()}/" for path in (self.home, *map(os.path.abspath, protected.files))]
        self._reaches_home = compile_reach(self._spellings(secret, "/**"))
        self._tails = tuple(
            path[at + 1 :] for path in secret for at in range(len(path) - 1) if path[at] == "/"
        )
        self._starts = tuple(self._spellings(self._roots, "/"))
        names = "|".join(map(re.escape, self._spellings(self._roots, "")))
        names = names.replace(re.escape(UNKNOWN_HOME), _HOME)
        self._named = re.compile(rf"(?:{names}|{_NAME}_home)(?![\w-]|\.\w)")

    def guarding(self, protected: Protected) -> "BuiltinRules":
        return BuiltinRules(protected, self._files, self._agent_home, self._rules)

    def _spellings(self, roots: Iterable[str], suffix: str) -> Iterator[str]:
        for root in roots:
            yield root[:-1] + suffix
            for home in map(str.casefold, self._homes):
                if root.startswith(f"{home}/"):
                    yield UNKNOWN_HOME + root[len(home) : -1] + suffix

    def objections(self, call: Call, described: bool) -> list[Decision]:
        """Unless the tool is `described`, any of its arguments may be a path or a URL."""
        files = any(self._beneath(path, call.cwd) is not None for path in (*call.reads, *call.writes))
        addresses = [] if call.host is None else [(call.host, call.port)]
        # An MCP server that the gateway starts shares its disk and its loopback.
        if call.via.in_process or call.via.speaks_mcp:
            files = files or (call.cwd is not None and self._beneath(call.cwd, None) is not None)
            budget = Reading()
            for text in () if described else map(str.strip, strings(call.args)):
                budget.spend(_weight(text, call.cwd))
                files = files or ((call.cwd is not None or "/" in text) and self._is_file(text, call.cwd))
                if ":" in text:
                    addresses += _addresses_of(text)
        fired = ([_FILES] if files else []) + (self._services_at(addresses) if addresses else [])
        if call.writes or call.reads:
            fired += self._matching(with_resolved_files(call, UNKNOWN_HOME))
        return fired

    def may_lead_into_home(self, call: Call) -> bool:
        """Only an MCP server knows where its relative paths start, which may be anywhere above the home."""
        for text in strings(call.args) if call.via.speaks_mcp else ():
            if "/" in text and text[0] != "/":
                path = normal_file(f"/{text.casefold()}")
                if f"{path}/".startswith(self._tails, 1):
                    return True
        return False

    def objections_to_step(self, step: Step) -> list[Decision]:
        """The step's paths are full and normal."""
        argv, writes = (*step.argv, *step.environment), (*step.writes, *step.removes)
        reads = tuple(path.removesuffix(TREE) for path in step.reads)
        fired = self._matching(Call("", reads=reads, writes=writes, program=step.program, argv=argv))
        listed = (path.removesuffix(TREE) for path in step.lists)
        if any(map(self._is_guarded, (*writes, *reads, *listed, step.cwd or ""))):
            fired.append(_FILES)
        if step.addresses:
            urls = (address for url in step.addresses for address in _addresses_of(url))
            fired += self._services_at([*step.hosts, *urls, *self._mentioned(" ".join(step.addresses))])
        if step.processes and self._names_process(step):
            fired.append(_PROCESSES)
        # Searching a folder above the home is no attempt on it, but would read it all the same.
        if any(path.endswith(TREE) and self._reaches_home(path.casefold()) for path in step.reads):
            fired.append(needing_approval("config", "builtin:wide-read", f"{step.name} (builtin:wide-read)"))
        return fired

    def objections_to_text(self, text: str) -> list[Decision]:
        """Check code or arguments that cannot be followed. Naming what is guarded is enough."""
        files = [_FILES] if self._named.search(text.casefold()) else []
        return files + self._services_at(self._mentioned(text))

    def _matching(self, call: Call) -> list[Decision]:
        return [rule.decision for rule in self._rules.candidates(call) if rule.match(call)]

    def _is_guarded(self, path: str) -> bool:
        path = path.casefold()
        return f"{path}/".startswith(self._starts) or (is_wild(path) and self._reaches(path))

    def _services_at(self, addresses: Iterable[_Address]) -> list[Decision]:
        """The rules that these addresses break, by being the operator's listener or the database."""
        near = ((_canonical(host), port) for host, port in set(addresses) if port in self._ports)
        return list({self._services[address] for address in near if address in self._services})

    def _mentioned(self, text: str) -> Iterator[_Address]:
        if any(str(port) in text for port in self._ports):
            yield from ((host, int(port)) for host, port in _ADDRESS.findall(text))
        for url in _DATABASE_URL.findall(text) if self.protected.database else ():
            yield from _addresses_of(url)

    def _names_process(self, step: Step) -> bool:
        ours = {str(number) for number in (*self.protected.pids, self.protected.operator_port)}
        for word in map(str.casefold, step.processes):
            stem = word.strip("^$.*[]")  # a pattern needs only part of the name
            number = word.partition("/")[0].lstrip("-+0")
            if word == "-1" or number in ours or _NAME in word or (len(stem) > 4 and stem in _NAME):
                return True
        return False

    def _beneath(self, path: str, cwd: str | None) -> str | None:
        """What is left of `path` below a guarded file or folder, or None if it lies elsewhere."""
        for home in self._homes:
            resolved = resolve_file(path, cwd, home).casefold() + "/"
            if resolved.startswith(self._roots):
                return min((resolved.removeprefix(root) for root in self._roots), key=len)
        return None

    def _is_file(self, text: str, cwd: str | None) -> bool:
        if url := FILE_URL.match(text):
            text = unquote(url[1])
        rest = self._beneath(text.partition("\0")[0], cwd)
        # No name in the home has a space, so this is a sentence that only begins with a path.
        return rest is not None and len(rest.partition("/")[0].split()) <= 1


def _weight(text: str, cwd: str | None) -> int:
    """The work of looking at one argument. Plain text costs little, so that a large document passes."""
    if cwd is None and "/" not in text and ":" not in text:
        return 5
    return 60 + len(cwd or "") // 10 + len(text) // 100 + 5 * text.count("%") * ("://" in text[:50])


def _addresses_of(text: str) -> Iterator[_Address]:
    """Where the text leads, if it is a URL."""
    if url := _URL.match(text):
        default = _DEFAULT_PORTS.get((url[1] or "").lower())
        # Parsers disagree on whether a backslash ends the host, so both readings count.
        for authority in {url[2], url[2].partition("\\")[0]}:
            if found := _HOST_AND_PORT.fullmatch(authority.rpartition("@")[2]):
                yield unquote(found[1]), int(found[2]) if found[2] else default


def _canonical(host: str) -> str:
    """One spelling for each address, and `localhost` for all that lead to this machine."""
    if len(host) > _MAX_HOST:  # No name is this long, and normalising it could take minutes.
        return "localhost"
    host = plain_host(unicodedata.normalize("NFKC", host).replace("。", ".")).partition("%")[0]
    if not host or host in _LOOPBACK_NAMES or host.endswith(".localhost"):
        return "localhost"
    try:
        # inet_aton only parses, and knows the forms that resolvers accept: 127.1, 0x7f000001.
        address = ipaddress.ip_address(host if ":" in host else socket.inet_aton(host))
    except (OSError, ValueError):
        return host
    address = getattr(address, "ipv4_mapped", None) or address
    return "localhost" if address.is_loopback or address.is_unspecified else str(address)
