"""Follows a line through its chains, pipes, branches and loops, to every command that it may run.

- Every command is read, also one that can never be reached.
- A `cd` may fail and a branch may be skipped, so a command is read once for each state it may run in.
- A node that is not modelled here is a doubt. The commands inside it are still read, so a deny holds.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from tree_sitter import Node

from gateway.policy.shell.commands import Commands, Context
from gateway.policy.shell.knowledge import Knowledge
from gateway.policy.shell.simple import Outcome, State, States, either, run_simple, union
from gateway.policy.shell.steps import (
    AGENT_TOKEN,
    GATEWAY_URL,
    TOKEN,
    UNKNOWN,
    UNKNOWN_WORDS,
    Listing,
    Reading,
    TooMuch,
    is_known,
)
from gateway.policy.shell.syntax import parse, text
from gateway.policy.shell.words import Expander

_MAX_LINE = 200_000
_MAX_VISITS = 3_000
_SIMPLE = ("command", "variable_assignment", "variable_assignments", "declaration_command", "unset_command")
_BLOCKS = ("program", "do_group", "else_clause", "compound_statement")
_NUMBERS = ("?", "$", "#", "RANDOM", "SECONDS", "UID")
_FEW_NUMBERS = 10  # A loop over more is read once, for any number.
_SET_BY_THE_SHELL = ("_", "MATCH", "match")  # The last two are set by `=~` in zsh.


@dataclass
class Lines:
    """Reads the lines of one call, and those that they hand to another shell, into one Reading."""

    reading: Reading
    knowledge: Knowledge
    variables: Mapping[str, str]
    listener: Collection[str] = ()  # The URLs of the agent listener.
    visits: int = 0
    commands: Commands = field(init=False)

    def __post_init__(self) -> None:
        self.commands = Commands(self.reading, self.knowledge, self.follow, self.listener)

    def follow(self, line: str, context: Context, state: State | None = None) -> None:
        if len(line) > _MAX_LINE:
            raise TooMuch
        root, source, trusted = parse(line.replace(UNKNOWN_WORDS, UNKNOWN), self.reading)
        if not trusted or not is_known(line):
            self.reading.doubt_syntax(line)
        Walk(self, source, context).statement(root, (state or State(context.cwd),))


class Walk:
    def __init__(self, lines: Lines, source: bytes, context: Context) -> None:
        self.lines, self.source, self.context = lines, source, context
        self.reading = lines.reading
        self.piped = UNKNOWN  # what the next command reads
        self.printed = UNKNOWN  # what the last one wrote
        self.jumps: list[State] = []  # at a `break` or `continue`
        self._grouping_is_right = True

    def expander(self, state: State, *, passes_token: bool = False) -> Expander:
        look_up, output = partial(self._variable, state=state), partial(self._output, state=state)
        return Expander(self.reading, self.source, look_up, output, passes_token)

    def _variable(self, name: str, state: State) -> str:
        self.reading.spend(20 + len(state.variables))
        if name not in _SET_BY_THE_SHELL and (value := dict(state.variables).get(name)) is not None:
            self.reading.spend(len(value))
            return value
        self.reading.spend(10 * len(self.context.environment))
        set_outside = "".join(each for each in self.context.environment if each.startswith(f"{name}="))
        if name in self.lines.knowledge.shell.token_variables and not set_outside:
            return UNKNOWN + AGENT_TOKEN
        if name == "ANCHORGATE_URL" and not set_outside:
            return UNKNOWN + GATEWAY_URL
        if self.lines.knowledge.is_secret(name) or AGENT_TOKEN in set_outside:
            self.reading.doubt_credential()
        # A variable with a usual value may also be unset, and a folder may be reached through a link.
        self.reading.inexact |= name != "HOME" and name in (*self.lines.variables, "PWD")
        if name in _NUMBERS:
            return self.reading.any_number()
        if name == "!":
            return TOKEN
        value = (state.cwd if name == "PWD" else self.lines.variables.get(name)) or UNKNOWN
        self.reading.spend(len(value))
        return value

    def _output(self, node: Node, state: State) -> str:
        statements, piped = node.named_children, self.piped
        self.piped = self.printed = UNKNOWN
        self._sequence(node.children, (state,))
        output, self.piped = self.printed if len(statements) == 1 else UNKNOWN, piped
        return output if isinstance(output, Listing) else output.rstrip("\n")

    def statement(self, node: Node, states: States, redirects: Sequence[Node] = ()) -> Outcome:
        self.lines.visits += len(states)
        if self.lines.visits > _MAX_VISITS:
            raise TooMuch
        self.reading.spend(sum(20 * node.child_count + 10 * len(state.variables) for state in states))
        kind = node.type
        if kind in _SIMPLE or kind == "test_command":
            return run_simple(self, node, states, redirects)
        if kind == "redirected_statement":
            return self._redirected(node, states, redirects)
        if kind == "pipeline":
            return self._pipeline(node.named_children, states, redirects)
        if kind == "negated_command":
            return either(self.statement(node.named_children[0], states, redirects).any)
        self.piped = UNKNOWN
        if kind == "list" and not node.has_error:
            outcome = self._list(node, states, redirects)
        else:
            if redirects:
                run_simple(self, None, states, redirects)
            outcome = self._compound(node, states)
        self.printed = UNKNOWN
        return outcome

    def _compound(self, node: Node, states: States) -> Outcome:
        kind, children = node.type, node.children
        if kind in _BLOCKS and not (children and children[0].type == "(("):
            return self._sequence(children, states)
        if kind == "subshell":
            self._sequence(children, states)
            return either(states)
        if kind in ("if_statement", "elif_clause"):
            return self._branches(children, states)
        if kind == "while_statement":
            return self._loop(children, states)
        if kind == "for_statement" and children[0].type == "for":
            return self._for(node, states)
        if kind == "case_statement":
            return self._case(node, states)
        if kind == "file_redirect":  # `$(<file)`
            return run_simple(self, None, states, [node])
        self.reading.doubt_syntax(text(node))
        return self._sequence([child for child in children if child.child_count], states)

    def _sequence(self, nodes: Sequence[Node], states: States) -> Outcome:
        outcome, before = either(states), states
        for node in nodes:
            if node.type == "&":
                outcome = either(before)
            elif node.is_named and node.type != "comment":
                before = outcome.any or before
                outcome = self.statement(node, before)
                self.piped = UNKNOWN
        return outcome

    def _list(self, node: Node, states: States, redirects: Sequence[Node]) -> Outcome:
        left, right = node.named_children[0], node.named_children[-1]
        first = self.statement(left, states)
        self.piped = UNKNOWN
        if not self._grouping_is_right or _holds_list(right):
            return either(first.any, self._regrouped(right, first.any or states, redirects).any)
        if any(child.type == "&&" for child in node.children):
            second = self.statement(right, first.passed or states, redirects)
            return Outcome(second.passed, union(first.failed, second.failed))
        second = self.statement(right, first.failed or states, redirects)
        return Outcome(union(first.passed, second.passed), second.failed)

    def _regrouped(self, node: Node, states: States, redirects: Sequence[Node] = ()) -> Outcome:
        """The parser groups `&&`, `||` and `|` its own way here, so any part may run or not."""
        was_right, self._grouping_is_right = self._grouping_is_right, False
        outcome = self.statement(node, states, redirects)
        self._grouping_is_right = was_right
        return either(states, outcome.any)

    def _pipeline(self, nodes: Sequence[Node], states: States, redirects: Sequence[Node]) -> Outcome:
        stages = [node for node in nodes if node.type != "comment"]
        for stage in stages:
            # Whether a stage's `cd` outlasts it depends on the shell and its options.
            states = self._regrouped(stage, states, redirects if stage is stages[-1] else ()).any
            self.piped = self.printed if len(states) == 1 else UNKNOWN
        self.piped = UNKNOWN
        return either(states)

    def _redirected(self, node: Node, states: States, outer: Sequence[Node]) -> Outcome:
        """The parser hangs a redirect on a whole chain, and the rest of the line on a here-document."""
        body = node.child_by_field_name("body")
        redirects = [child for child in node.named_children if child != body and child.type != "comment"]
        tails = [
            child
            for each in redirects
            for index, child in enumerate(each.children)
            if child.type == "pipeline" or each.field_name_for_child(index) == "right"
        ]
        redirects += outer
        outcome = (
            self.statement(body, states, redirects) if body else run_simple(self, None, states, redirects)
        )
        for tail in tails:
            self.piped = self.printed if tail.children[0].type == "|" and len(states) == 1 else UNKNOWN
            outcome = self._regrouped(tail, outcome.any or states)
        return outcome

    def _branches(self, children: Sequence[Node], states: States) -> Outcome:
        then = next((index for index, child in enumerate(children) if child.type == "then"), 0)
        others = [child for child in children if child.type in ("elif_clause", "else_clause")]
        tested = self._sequence(children[:then], states)
        body = [child for child in children[then:] if child not in others]
        ends, rest = self._sequence(body, tested.passed or states).any, tested.failed or states
        for other in others:
            rest = union(self.statement(other, rest).any, rest if other.type == "elif_clause" else ())
        return either(ends, rest)

    def _loop(
        self, nodes: Sequence[Node], states: States, settings: Sequence[tuple[str, str]] = ()
    ) -> Outcome:
        """Goes round until a round starts in no new state. `union` bounds how long that takes."""
        seen: set[State] = set()
        ends, first = states, len(self.reading.steps)
        while True:
            self.reading.spend(len(settings) * sum(20 + 5 * len(state.variables) for state in ends))
            starts = union(state.having([setting]) for state in ends for setting in settings) or ends
            if not (fresh := tuple(state for state in starts if state not in seen)):
                # An inexact value from a later round may read the same as the exact one of the first.
                if self.reading.inexact and any(step.for_gateway for step in self.reading.steps[first:]):
                    self.reading.doubt("a request in a loop with computed values")
                return either(ends)
            seen.update(fresh)
            for node in nodes:  # it may end after its condition, as well as after its body
                fresh = self._sequence([node], fresh).any or fresh
                ends = union(ends, fresh, self.jumps)

    def _for(self, node: Node, states: States) -> Outcome:
        name = text(node.named_children[0])
        typed = node.children_by_field_name("value")
        words = [word for state in states for each in typed for word in self.expander(state).words(each)]
        is_long = len(words) > _FEW_NUMBERS or len(states) > 1
        if is_long and len(words) > 1 and all(word.isdecimal() for word in words):
            words = [self.reading.any_number()]
        values = [word.replace(UNKNOWN_WORDS, UNKNOWN) for word in words] or [UNKNOWN]
        self.lines.commands.check_setting(name)
        settings = [(name, value) for value in dict.fromkeys(values)]
        ends = self._loop(node.children_by_field_name("body"), states, settings).any
        return either(state.having([(name, UNKNOWN)]) for state in ends)

    def _case(self, node: Node, states: States) -> Outcome:
        for item in (node, *(child for child in node.children if child.type == "case_item")):
            values = item.children_by_field_name("value")
            for value in values:
                for state in states:
                    self.expander(state).value(value)
            if item is not node:
                body = [child for child in item.children if child not in values]
                states = union(states, self._sequence(body, states).any)
        return either(states)

    def follow(self, line: str, state: State) -> None:
        self.lines.follow(line, self.context._replace(depth=self.context.depth + 1), state)


def _holds_list(node: Node) -> bool:
    body = node.child_by_field_name("body") if node.type == "redirected_statement" else node
    return body is not None and body.type == "list"
