"""A simple command as the shell sees it: assignments, words and redirects, and the state that it leaves."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING, NamedTuple

from tree_sitter import Node

from gateway.policy.shell.steps import (
    AGENT_TOKEN,
    UNKNOWN,
    UNKNOWN_WORDS,
    Glob,
    Step,
    TooMuch,
    is_known,
    joined,
)
from gateway.policy.shell.syntax import read_heredoc, text

if TYPE_CHECKING:
    from gateway.policy.shell.walk import Walk

_MAX_STATES = 256
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_EXPRESSIONS = ("unary_expression", "binary_expression", "parenthesized_expression")
_COMPARISONS = frozenset({"-eq", "-ne", "-lt", "-le", "-gt", "-ge"})
_TEST_SYMBOLS = ("[", "]", "!", "=", "==", "!=")
# In a POSIX shell, but not in bash, an assignment before one of these outlasts the command.
_SPECIAL_BUILTINS = (":", "break", "continue", "eval", "exec", "set", "trap")
_PLAIN_REGEX = re.compile(r"[\w^.*+?|()\[\]{},:/=@%-]*\$?")


class State(NamedTuple):
    """Where the shell may be, and what its variables may hold, at one point of a line."""

    cwd: str | None
    variables: tuple[tuple[str, str], ...] = ()

    def having(self, settings: Iterable[tuple[str, str]]) -> "State":
        return State(self.cwd, tuple(sorted(dict([*self.variables, *settings]).items())))


States = tuple[State, ...]


class Outcome(NamedTuple):
    """The states in which a statement may end, by whether it succeeded."""

    passed: States
    failed: States

    @property
    def any(self) -> States:
        return union(self.passed, self.failed)


def union(*groups: Iterable[State]) -> States:
    states = tuple(dict.fromkeys(chain(*groups)))
    if len(states) > _MAX_STATES:
        raise TooMuch
    return states


def either(*groups: Iterable[State]) -> Outcome:
    states = union(*groups)
    return Outcome(states, states)


def run_simple(walk: "Walk", node: Node | None, states: States, redirects: Sequence[Node]) -> Outcome:
    """Read the command once in each state. With no `node`, there are only the redirects."""
    stdin, outcomes, printed = walk.piped, [], set()
    for state in states:
        command = _SimpleCommand(walk, state, stdin)
        outcome = command.read(node, redirects)
        # A redirect that fails keeps the command from running at all.
        outcomes.append(Outcome(outcome.passed, (*outcome.failed, state)) if redirects else outcome)
        printed.add(command.output if command.prints else UNKNOWN)
    walk.printed = printed.pop() if len(printed) == 1 else UNKNOWN
    return Outcome(union(*(each.passed for each in outcomes)), union(*(each.failed for each in outcomes)))


class _SimpleCommand:
    def __init__(self, walk: "Walk", state: State, stdin: str) -> None:
        self._walk, self._reading, self._commands = walk, walk.reading, walk.lines.commands
        self._state, self._expander, self._stdin = state, walk.expander(state), stdin
        self._words: list[str] = []
        self._settings: list[tuple[str, str]] = []
        self._end = -1  # of the last word
        self._keeps_token = False  # The agent's token goes nowhere from here but to the gateway.
        self.output = UNKNOWN
        self.prints = True  # no redirect takes its output away, or can keep it from running

    def read(self, node: Node | None, redirects: Sequence[Node]) -> Outcome:
        if node is not None and node.type == "test_command":
            self._test(node)
        elif node is not None:
            for child in [node] if node.type == "variable_assignment" else node.children:
                self._part(child)
        for redirect in redirects:
            self._part(redirect)
        outcome = self._command(node)
        # Alone, an assignment only keeps the token, and each use of that variable is checked in its turn.
        settings = [value for _, value in self._settings] if self._words else []
        if any(AGENT_TOKEN in text for text in (*settings, *(() if self._keeps_token else self._words))):
            self._reading.doubt_credential()
        return outcome

    def _part(self, node: Node) -> None:
        kind = node.type
        if kind == "variable_assignment":
            self._assignment(node)
        elif kind in _REDIRECTS:
            self._redirect(node)
        elif kind != "comment":
            # To bash, the first is part of the word before it, and the second is a redirect's descriptor.
            redirected = self._walk.source[node.end_byte : node.end_byte + 1] in (b"<", b">")
            if node.start_byte == self._end or (redirected and text(node).strip("\\\n ").isdecimal()):
                self._doubt(node)
            self._words += self._walk.expander(self._state, passes_token=True).words(node)
            self._end = node.end_byte

    def _assignment(self, node: Node) -> None:
        name, operator, *typed = node.children
        self._reading.spend(5 * len(self._settings) * (len(self._settings) + len(self._state.variables)))
        # Each assignment sees those before it, except after `export`.
        state = self._state if self._words else self._state.having(self._settings)
        value = "".join(map(self._walk.expander(state, passes_token=True).value, typed))
        if operator.type != "=" or re.match("~[^/]", value):
            value = UNKNOWN
        program = node.parent and node.parent.child_by_field_name("name")
        if not (text(name) == "IFS" and program and text(program) == "read"):  # there it only splits input
            self._commands.check_setting(text(name), value)
        self._settings.append((text(name), value))
        self._end = node.end_byte

    def _redirect(self, node: Node) -> None:
        descriptor = node.child_by_field_name("descriptor")
        if descriptor and not text(descriptor).isdecimal():
            self._doubt(node)
        operator, *rest = (child for child in node.children if child != descriptor)
        if node.type == "heredoc_redirect":
            self._heredoc(node)
        elif node.type == "herestring_redirect":
            self._stdin = "".join(map(self._expander.value, rest))
        else:
            if rest and not operator.type.endswith("-"):
                self._file(operator.type, self._expander.words(target := rest.pop(0)))
                self._end = target.end_byte
            self.prints &= text(node) == "2>/dev/null"
            for argument in rest:  # the parser takes the words after a target for more targets
                self._part(argument)
        if descriptor and "<" in operator.type:
            self._stdin = UNKNOWN

    def _file(self, operator: str, words: list[str]) -> None:
        if operator.startswith("<"):
            self._stdin = UNKNOWN
        for word in words:
            if not (operator.endswith("&") and re.fullmatch(r"\d+-?|-", word)):
                step = Step("a redirect", self._state.cwd, needs_entry=False)
                path = "./-" if word == "-" else word
                self._commands.targets.file(step, step.reads if operator == "<" else step.writes, path)
                if step.paths() or step.addresses:
                    self._reading.add(step)

    def _heredoc(self, node: Node) -> None:
        walk, state = self._walk, self._state
        self._reading.spend(2 * (node.end_byte - node.start_byte))
        body = read_heredoc(node, walk.source, self._expander.variable, lambda line: walk.follow(line, state))
        if body is None:
            self._doubt(node)
        self._stdin = UNKNOWN if body is None else body
        for index, child in enumerate(node.children):
            if child.type in _REDIRECTS or node.field_name_for_child(index) == "argument":
                self._part(child)

    def _test(self, node: Node) -> None:
        """`[ … ]` is an ordinary command that the parser reads as an expression. `[[ … ]]` is one."""
        double, tokens = node.children[0].type == "[[", list(_tokens(node))
        values: list[str] = []
        for token in tokens:
            is_plain_regex = double and token.type == "regex" and _PLAIN_REGEX.fullmatch(text(token))
            if not token.is_named or is_plain_regex:
                values.append(text(token))
                if not double and token.type not in _TEST_SYMBOLS:
                    self._doubt(node)
            else:
                values += [self._expander.value(token)] if double else self._expander.words(token)
        compared = [pair for pair in pairwise(values) if double and not _COMPARISONS.isdisjoint(pair)]
        operands = [each for pair in compared for each in pair if each not in _COMPARISONS]
        # `-v` and, between double brackets, a comparison evaluate their operand as arithmetic.
        evaluates = "-v" in values or not all(each.isdecimal() for each in operands)
        computed = any(not is_known(first) and not is_known(second) for first, second in pairwise(values))
        if evaluates or computed or UNKNOWN_WORDS in "".join(values) or "\n" in text(node):
            self._doubt(node)
        step = self._reading.add(Step("test", self._state.cwd, "test", tuple(values[1:-1])))
        for value in values[1:-1]:
            if "/" in value:
                self._commands.targets.file(step, step.lists, value)

    def _command(self, node: Node | None) -> Outcome:
        state, words = self._state, self._words
        if node is not None and node.type in ("declaration_command", "unset_command"):
            return either([self._declare(node)])
        if not words:
            return either([state.having(self._settings)])
        if node is None or node.type != "command" or (self._settings and words[0] in _SPECIAL_BUILTINS):
            self._reading.doubt_syntax(" ".join(words))
        if words[0] == "cd":
            return self._cd(words[1:], state)
        if words[0] == "exit":
            return either([state] if len(words) > 2 else [])
        if words[0] in ("break", "continue"):
            self._walk.jumps.append(state)
            return either([state])
        outer = self._walk.context
        known = (*state.variables, *self._settings)
        self._reading.spend(sum(10 + len(value) for _, value in known))
        environment = (*outer.environment, *(f"{name}={value}" for name, value in known))
        context = outer._replace(cwd=state.cwd, environment=environment, stdin=self._stdin)
        result = self._commands.run(words, context)
        self.output, self._keeps_token = result.output, result.for_gateway
        self._reading.spend(5 * len(result.sets) * (len(result.sets) + len(state.variables)))
        return either([state.having((name, UNKNOWN) for name in result.sets) if result.sets else state])

    def _declare(self, node: Node) -> State:
        """Alone, these print every variable. With a flag, they change what an assignment means."""
        keyword, *names = self._words
        if keyword not in ("export", "unset") or not (names or self._settings):
            self._doubt(node)
        self._reading.spend(5 * len(names) * len(self._state.variables))
        for name in names:
            self._commands.check_setting(name)
        unset = [(name, UNKNOWN) for name in names if keyword == "unset"]
        return self._state.having([*unset, *self._settings])

    def _cd(self, arguments: list[str], state: State) -> Outcome:
        folder, *more = (arguments[1:] if arguments[:1] == ["--"] else arguments) or ["~"]
        if more or folder.startswith("-") or not is_known(folder) or isinstance(folder, Glob):
            self._reading.doubt("cd to a folder that is not known", " ".join(arguments))
        cwd = joined(state.cwd, folder)
        if cwd.startswith("/"):  # the shell drops `name/..` from the text, whatever links there are
            cwd = posixpath.normpath(cwd)
        self._reading.add(Step("cd", state.cwd, "cd", tuple(arguments), needs_entry=False, lists=[cwd]))
        return Outcome((state._replace(cwd=cwd),), (state,))

    def _doubt(self, node: Node) -> None:
        self._reading.doubt_syntax(text(node))


def _tokens(node: Node) -> Iterator[Node]:
    for child in node.children:
        if child.type in _EXPRESSIONS:
            yield from _tokens(child)
        else:
            yield child
