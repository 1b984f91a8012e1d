"""The decision. It depends on the call and the policy alone: no clock, disk or network.

- The strictest result wins, over all entries and all steps of a call, so order never matters.
- An exception lifts the one action that it names, and nothing else that matches.
- A call that matches nothing, or that cannot be judged, does not run.
- A request to a model that the operator has put behind the gateway is a read. Any deny applies to it, and of
  the actions only those that name its door, so that an entry for tools cannot keep the agent from thinking.
- Only an entry that names a program permits a command, and only one that names files permits a change
  outside the workspace.
- A command that only makes requests to the agent listener is judged there. Here only its files and the
  denies count.
- A call that is too much to read to its end is denied, since the rest could hold what a rule denies.
- A step is judged as typed and again as resolved, so a resolved path can only restrict.
- A call with answers to a server's questions is judged without them and with them, so they only restrict.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from gateway.base.call import Call
from gateway.base.tool_names import OWN_SERVER
from gateway.policy.budget import Budget, Charge
from gateway.policy.decision import Decision, Verdict, allowed, destination, needing_approval, strictest
from gateway.policy.fields import with_resolved_files
from gateway.policy.globs import has_dot_segment
from gateway.policy.load import Policy
from gateway.policy.match import listed
from gateway.policy.rules import Rule
from gateway.policy.shell.steps import TREE, Reading, Step, TooMuch, is_known
from gateway.policy.shell.tools import read_tool

MAX_PATHS = 256
OWN_TOOL = "builtin:own-tool"

_WEB_PORTS = (80, 443)

_FAILED = Decision(Verdict.DENY, rules=("builtin:error",), reason="This call could not be judged.")
_AMBIGUOUS_PATH = Decision(
    Verdict.DENY,
    rules=("builtin:ambiguous-path",),
    reason="The path can be read in more than one way; send it without dot segments or extra slashes.",
)
_TOO_LONG = Decision(
    Verdict.DENY,
    rules=("builtin:too-long",),
    reason="This call is too long or too deeply nested to check; send it in smaller parts.",
)
_RELATIVE_PATH = needing_approval("opaque", "builtin:opaque", "a path that may lead to guarded files")
_READ = allowed("read")
_OWN_TOOL_CALL = Decision(Verdict.ALLOW, ("read",), (OWN_TOOL,), "This is one of the gateway's own tools.")
_MODEL_REQUEST = Decision(Verdict.ALLOW, ("read",), ("builtin:model",), "This is a request to the model.")
_GATEWAY_REQUEST = allowed("read", "builtin:gateway-request")
_LOCAL_CHANGE = allowed("local", "builtin:workspace")


def decide(call: Call, policy: Policy) -> Decision:
    """What the policy says about `call`. It never raises."""
    try:
        return _judge(call, policy)
    except TooMuch:
        return _TOO_LONG
    except Exception:  # whatever went wrong, the answer to "may it run?" is no
        return _FAILED


def is_unmatched(decision: Decision, policy: Policy) -> bool:
    """Whether the verdict is the one for a call that no entry describes."""
    return decision.reason == policy.unmatched.reason


def paths_to_resolve(call: Call, policy: Policy) -> tuple[str, ...]:
    """The paths and patterns whose real paths `Call.resolved` should give. It never raises."""
    paths = _paths_to_ask_about(_steps(call, policy))[:MAX_PATHS]
    return tuple(dict.fromkeys([*paths, *policy.workspace.roots])) if paths else ()


def paths_written(call: Call, policy: Policy) -> tuple[str, ...]:
    """The files that `call` changes or removes, as far as it names them. It never raises."""
    paths = (path for step in _steps(call, policy) for path in (*step.writes, *step.removes))
    return tuple(dict.fromkeys(filter(is_known, paths)))


def incidental_args(call: Call, policy: Policy) -> frozenset[str]:
    """The names of the arguments that cannot change what this call does."""
    roles = policy.knowledge.tools.get(call.tool, {}) if call.via.in_process else {}
    return frozenset(name for name, role in roles.items() if role == "incidental")


def names_host(call: Call, policy: Policy) -> bool:
    """Whether an entry that matches this call names its host, and does not merely cover it."""
    for rule in policy.rules.candidates(call):
        if call.host and rule.match(call):
            matches = [rule.match, *(waiver.match for waiver in rule.waivers if waiver.applies(call))]
            if any(match.names(call.host) for match in matches):
                return True
    return False


def needs_approval(call: Call, step: Step, policy: Policy) -> bool:
    """Whether this one step of the call needs approval, as it is typed."""
    decisions = _judge_step(call, policy.workspace.typed(step), policy)
    return any(each.verdict is not Verdict.ALLOW for each in decisions)


def reading_of(call: Call, policy: Policy) -> Reading | None:
    return read_tool(call, policy.knowledge, policy.variables, policy.builtin.protected.agent_urls)


def _judge(call: Call, policy: Policy) -> Decision:
    if call.announces_mcp_call:
        return _judge_announced(call, policy)
    if call.via.speaks_mcp and call.tool.startswith(f"{OWN_SERVER}."):
        return strictest(_denials(call, policy) or [_OWN_TOOL_CALL])
    if call.via.asks_model:
        return _judge_model_request(call, policy)
    if call.answers:
        return strictest([_judge_as_given(each, policy) for each in (call, _with_answers(call))])
    return _judge_as_given(call, policy)


def _judge_announced(call: Call, policy: Policy) -> Decision:
    """The verdict is the one that the MCP door gives, unless a deny names the call as the hook sees it."""
    at_the_door = _judge(replace(call, door="mcp", cwd=None), policy)
    decision = strictest([at_the_door, *_denials(call, policy)])
    return decision if OWN_TOOL in decision.rules else replace(decision, remote=True)


def _judge_model_request(call: Call, policy: Policy) -> Decision:
    found = [
        decision
        for rule, decision in _matches(call, policy)
        if rule.decision.verdict is Verdict.DENY or call.door in listed(rule.written.get("door"))
    ]
    return strictest([*found, *policy.builtin.objections(call, described=True)] or [_MODEL_REQUEST])


def _denials(call: Call, policy: Policy) -> list[Decision]:
    return [decision for rule, decision in _matches(call, policy) if rule.decision.verdict is Verdict.DENY]


def _with_answers(call: Call) -> Call:
    """An answer counts as an argument, or as a repeat of the argument that has its name."""
    args = dict(call.args) if isinstance(call.args, dict) else {}
    for name, values in call.answers.items():
        args[name] = [args[name], *values] if name in args else list(values)
    return replace(call, args=args)


def _judge_as_given(call: Call, policy: Policy) -> Decision:
    reading = reading_of(call, policy)
    found = policy.builtin.objections(call, reading is not None and call.tool in policy.knowledge.tools)
    if call.path and _is_ambiguous(call.path, call.encoded_slashes):
        return strictest([*found, _AMBIGUOUS_PATH])
    if reading is None or found:  # nothing in a reading could be stricter than a built-in denial
        matches = _matches(with_resolved_files(call, policy.agent_home), policy)
        found += [decision for _, decision in matches]
        decision = strictest(found) if found else policy.unmatched
        if decision.verdict is Verdict.ALLOW and policy.builtin.may_lead_into_home(call):
            decision = strictest([decision, _RELATIVE_PATH])
        hosts = [(call.host, call.port)] if call.host and call.via.in_process else []
    else:
        decision = strictest([*_judge_reading(call, reading, policy)] or [_READ])
        hosts = [each for step in reading.steps for each in step.hosts]
    if hosts and decision.verdict is not Verdict.DENY:
        return replace(decision, hosts=_destinations(hosts), remote=True)
    return decision


def _destinations(hosts: Iterable[tuple[str, int | None]]) -> tuple[str, ...]:
    """A host that is named with no port stands for the web's two. So does port 80, as clients move to TLS."""
    ports = ((host, _WEB_PORTS if port in (None, 80) else (port or 0,)) for host, port in hosts)
    return tuple(sorted({destination(host, port) for host, each in ports for port in each}))


def _steps(call: Call, policy: Policy) -> list[Step]:
    try:
        reading = reading_of(call, policy)
    except Exception:  # `decide` meets the same fault, and denies
        return []
    return reading.steps if reading else []


def _paths_to_ask_about(steps: Iterable[Step]) -> list[str]:
    """The paths whose links only the agent's disk can resolve."""
    named = (path for step in steps for path in (step.cwd, *step.paths()) if path)
    paths = dict.fromkeys(path.removesuffix(TREE) or "/" for path in named)
    return [path for path in paths if path.startswith(("/", "~")) and is_known(path)]


def _judge_reading(call: Call, reading: Reading, policy: Policy) -> Iterator[Decision]:
    if reading.cut_short:
        yield _TOO_LONG
    for name, text in reading.doubts:
        yield from _opaque(name, text, policy)
    if len(_paths_to_ask_about(reading.steps)) > MAX_PATHS:
        yield needing_approval("opaque", "builtin:opaque", "a call with too many paths")
    for step in reading.steps:
        typed = policy.workspace.typed(step)
        yield from _judge_step(call, typed, policy)
        if call.resolved:
            real, relinked = policy.workspace.resolved(step, call.resolved)
            if relinked != typed:
                yield from _judge_step(call, relinked, policy)
            if real not in (typed, relinked):
                yield from _restrictions(call, real, policy)


def _opaque(name: str, text: str, policy: Policy) -> Iterator[Decision]:
    """What cannot be followed needs approval, and is denied if it so much as names what is guarded."""
    yield needing_approval("opaque", "builtin:opaque", name)
    yield from policy.builtin.objections_to_text(text)


def _restrictions(call: Call, step: Step, policy: Policy) -> Iterator[Decision]:
    """Behind a link that the operator chose, no entry need permit a path, but any may restrict it."""
    yield from policy.builtin.objections_to_step(step)
    if step.for_gateway:
        yield from _denials_of(call, step, policy)
        step = _only_files(step)
    for step_call in _as_calls(call, step):
        yield from (each for _, each in _matches(step_call, policy) if each.verdict is not Verdict.ALLOW)


def _denials_of(call: Call, step: Step, policy: Policy) -> list[Decision]:
    return [denial for step_call in _as_calls(call, step) for denial in _denials(step_call, policy)]


def _only_files(step: Step) -> Step:
    """What is left to judge of a request to the gateway, which is the same as for a redirect."""
    return Step(step.name, step.cwd, needs_entry=False, reads=step.reads, writes=step.writes)


def _judge_step(call: Call, step: Step, policy: Policy) -> Iterator[Decision]:
    yield from policy.builtin.objections_to_step(step)
    if step.for_gateway:
        yield from (_GATEWAY_REQUEST, *_denials_of(call, step, policy))
        step = _only_files(step)
    for step_call in _as_calls(call, step):
        matches = _matches(step_call, policy)
        for rule, decision in matches:
            if decision.verdict is Verdict.APPROVE:
                label = f"{step.name} ({rule.id})" if rule.names_files else step.name
                decision = replace(decision, guarded=(label[:80],))
            yield decision
        if not step.needs_entry:
            continue
        if step.program is None:
            if not any("tool" in rule.written or not rule.names_files for rule, _ in matches):
                yield policy.unmatched
        elif not (naming := [rule for rule, _ in matches if rule.names_program]):
            yield from _opaque(step.name, " ".join((*step.argv, step.stdin)), policy)
        elif all(rule.only_known for rule in naming):
            for name, text in step.unknowns:
                yield from _opaque(name, text, policy)
            if step.launcher:
                yield from _judge_step(call, step.launcher, policy)
    yield from _judge_changes(call, step, policy)
    yield from _judge_erasing(call, step, policy)


def _judge_changes(call: Call, step: Step, policy: Policy) -> Iterator[Decision]:
    cwd = call.cwd and policy.workspace.typed_path(call.cwd)
    for paths, removes, class_ in ((step.writes, False, "config"), (step.removes, True, "irreversible")):
        for path in paths:
            if policy.workspace.may_change(path, removes=removes, cwd=cwd):
                yield _LOCAL_CHANGE
            elif named := _naming_write(call, step, path, policy):
                yield from (decision for _, decision in named)
            else:
                name = f"{step.name} beyond the workspace"
                yield needing_approval(class_, "builtin:outside-workspace", name)


def _judge_erasing(call: Call, step: Step, policy: Policy) -> Iterator[Decision]:
    """Only an entry that names both the program and the folder permits losing what no build remakes."""
    for path in (*step.erases, *policy.workspace.moved_to_be_erased(step)):
        if policy.workspace.may_erase(path):
            continue
        if not any(rule.names_program for rule, _ in _naming_write(call, step, path, policy)):
            yield needing_approval("irreversible", "builtin:folder-removal", f"{step.name} of a whole folder")


def _naming_write(call: Call, step: Step, path: str, policy: Policy) -> list[tuple[Rule, Decision]]:
    """The entries with a `writes` condition that would match if the step changed only `path`."""
    alone = next(_as_calls(call, replace(step, writes=[path], removes=[])))
    return [(rule, decision) for rule, decision in _matches(alone, policy) if "writes" in rule.written]


def _as_calls(call: Call, step: Step) -> Iterator[Call]:
    """The step as entries see it: one call for each host, so that an exception must cover every one."""
    reads, writes = tuple(step.reads), (*step.writes, *step.removes)
    for host, port in dict.fromkeys(step.hosts) or [(None, None)]:
        yield Call(
            call.tool, call.door, call.agent, call.session, call.method, call.path, call.query, host, port,
            call.args, call.opaque_body, step.cwd, reads, writes, step.program, step.argv,
        )  # fmt: skip


def _matches(call: Call, policy: Policy) -> list[tuple[Rule, Decision]]:
    found: list[tuple[Rule, Decision]] = []
    for rule in policy.rules.candidates(call):
        try:
            found += [(rule, decision) for decision in _apply(rule, call)]
        except RecursionError:
            found.append((rule, _cannot_evaluate(rule.id)))
    return found


def _apply(rule: Rule, call: Call) -> list[Decision]:
    answer = rule.match(call)
    if not answer:
        return [_cannot_evaluate(rule.id)] if answer is None else []
    waived = [
        waiver.decision if answer else _cannot_evaluate(waiver.id)
        for waiver in rule.waivers
        if (answer := waiver.applies(call)) is not False
    ]
    decisions = waived or [rule.decision]
    return _charged(decisions, rule.budget, call) if rule.budget else decisions


def _charged(decisions: list[Decision], budget: Budget, call: Call) -> list[Decision]:
    if (amount := budget.terms.amount_of(call)) is None:
        reason = f"This action has a budget, so its `{budget.terms.arg}` must be given as a plain number."
        return [Decision(Verdict.DENY, rules=(budget.rule,), reason=reason)]
    return [replace(decision, charges=(Charge(budget, amount),)) for decision in decisions]


def _cannot_evaluate(rule: str) -> Decision:
    reason = f"This call's arguments are not in a form that rule {rule} can check."
    return Decision(Verdict.DENY, rules=(rule,), reason=reason)


def _is_ambiguous(path: str, encoded_slashes: bool) -> bool:
    """Whether an upstream could resolve it to something other than what the rules would see."""
    hides_slash = not encoded_slashes and "%2f" in path.lower()
    return path[0] != "/" or "//" in path or hides_slash or has_dot_segment(path)
