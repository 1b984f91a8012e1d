"""Finds, in the source, every sentence that the gateway writes in English and later shows to the operator.

Such a sentence is a `report` in the catalogues. It is found in one of two ways:

- It flows into a sink, such as `Alerts.report`. The argument is followed back through variables, conditions,
  parameters and the module's own functions. What cannot be followed, such as a name, becomes a `{blank}`.
- It stands in a part of the source that speaks only to the operator.
"""

import ast
import re
from collections import defaultdict
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import yaml

import gateway
from gateway.base.translation import BLANK, SENTENCE_END

SOURCE = Path(gateway.__file__).parent


class Sink(NamedTuple):
    callee: str  # a pattern for how the source spells what is called
    position: int
    keyword: str = ""
    within: tuple[str, ...] = ("",)


ALERT = Sink(r".*alerts\.report(_once)?", 1)
SINKS = [
    ALERT,
    Sink(r"report|self\._raise", 1, within=("server", "doors", "diagnosis/watch")),
    Sink(r".*outbox\.post(_verbatim)?", 0),
    Sink(r".*outbox\.post", 1),
    Sink(r".*\.translator\.report", 0),
    Sink(r"self\.announce|.*\._?on_(failing|failure|frozen|end)|Undelivered|Seen", 0),
    Sink(r"(self\._)?report", 0, within=("upstream",)),
    Sink(r"table\.raised|alert_record", 2),
    Sink(r"Outage", 1),
    Sink(r"Lapsed|NoAnswer|Unauthorized", 0, within=("upstream",)),
    # The Calls view shows a door's problem as the reason for a malformed call.
    Sink(r"Problem", 2, within=("operator", "state", "diagnosis", "doors", "upstream", "base/web")),
    Sink(r"Refusal|_SessionLost|CannotDecide", 1),
    Sink(r"AlreadyRan", 0),
    Sink(r"ValueError", 0, within=("policy/headers.py",)),
    Sink(r"(Refusal|cls)\.outcome_unknown", 0),
    Sink(r"Decision", 3, "reason"),
    Sink(r"Finding", 1, within=("diagnosis",)),
    Sink(r"Hold|CallOutcome", 99, "reason"),
    Sink(r"Finding", 2, within=("log",)),
    Sink(r"NotFound|CannotResume|TooManyPins|BadPhrase|BadToken|NoException", 0),
]
FOR_THE_OPERATOR = (
    "base/refusal.py",
    "cli/bridge/notices.py",
    "operator/",
    "state/reconcile/",
    "warden/",
    "state/kill/",
    "state/tables.py",
    "diagnosis/provenance/history/answer.py",
    "diagnosis/provenance/history/queries.py",
    "diagnosis/provenance/index/postgres.py",
    "diagnosis/watch/detectors/",
    "diagnosis/screening/rules.py",
)
NOT_SHOWN = ("operator/metrics.py", "operator/openapi.py", "warden/run.py", "warden/settings.py")

_FOR_OTHERS = re.compile(r"logger\..*|Field|Query|print|re\..*")  # such as the console
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_LINE_END = re.compile(r"\n|: “.*”[^.]*\.?")  # A quotation is never translated.
_LEADING_SENTENCE = re.compile(r"^\{\w+\} (?=[A-Z][a-z])")
_MOST_SPELLED_OUT = 24
_LEAST_LETTERS = 6


@cache
def reports():
    texts = {text for module in modules().values() for text in module.reports()}
    texts.update(rule["because"] for rule in _screening_rules())
    lines = (line for text in texts for line in _LINE_END.split(text))
    sentences = (sentence for line in lines for sentence in SENTENCE_END.split(line))
    own = (_LEADING_SENTENCE.sub("", each.strip()) for each in sentences)
    return sorted({_numbered(each) for each in own if _has_words(each)})


@cache
def modules():
    files = {file.relative_to(SOURCE).as_posix(): file for file in SOURCE.rglob("*.py")}
    return {name: Module(name, file.read_bytes()) for name, file in files.items()}


class Module:
    def __init__(self, name, source):
        self.name, self._tree = name, ast.parse(source)
        self.nodes, self._parents = [self._tree], {}
        for node in self.nodes:
            for child in ast.iter_child_nodes(node):
                self._parents[child] = node
                self.nodes.append(child)
        self._calls = [node for node in self.nodes if isinstance(node, ast.Call)]
        self._functions = defaultdict(list)
        for node in self.nodes:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                self._functions[node.name].append(node)
        self._imported = {
            each.name: file
            for node in self._tree.body
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("gateway.")
            if (SOURCE / (file := f"{node.module.removeprefix('gateway.').replace('.', '/')}.py")).exists()
            for each in node.names
        }
        self._following, self._aside = set(), set()

    def reports(self):
        found = set()
        sinks = [sink for sink in SINKS if self.name.startswith(sink.within)]
        for call in self._calls:
            callee = _spelled(call.func)
            for sink in sinks:
                if re.fullmatch(sink.callee, callee):
                    found |= self._texts(_argument(call, sink.position, sink.keyword))
        if self.name.startswith(FOR_THE_OPERATOR) and self.name not in NOT_SHOWN:
            for node in filter(self._is_said, self.nodes):
                # An error need not end in a full stop, and nor need what a step of a kill returns.
                ends = (ast.Raise, ast.Return) if self.name == "state/kill/tally.py" else ast.Raise
                is_whole = any(isinstance(each, ends) for each in self._above(node))
                found |= {text for text in self._texts(node) if is_whole or text.endswith(".")}
        return set(filter(_has_words, found | self._aside))

    def signals(self):
        """The signals of the alerts that it raises, at once or through `partial`."""
        spelled = ([*map(_spelled, (call.func, *call.args))] for call in self._calls)
        given = (
            call.args[position]
            for call, words in zip(self._calls, spelled, strict=True)
            for position, word in enumerate(words[: len(call.args)])
            if re.fullmatch(r".*alerts\.report(_once)?|report", word)
        )
        return {text for text in self._all_texts(given) if re.fullmatch("[a-z_]+", text)}

    def untraced_alerts(self):
        """The lines that raise an alert whose text cannot be followed to any words."""
        return [
            call.lineno
            for call in self._calls
            if re.fullmatch(ALERT.callee, _spelled(call.func))
            and not isinstance(self._parents[call], ast.Lambda)  # It passes on a text that has a sink itself.
            and not any(map(_has_words, self._texts(_argument(call, 1))))
        ]

    def _is_said(self, node):
        if not (isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)):
            return False
        if isinstance(self._parents[node], ast.Expr):  # a docstring
            return False
        return not any(
            isinstance(each, ast.JoinedStr)
            or getattr(each, "name", None) in ("check", "findings")  # for a dry run and for `doctor`
            or (isinstance(each, ast.Call) and _FOR_OTHERS.fullmatch(_spelled(each.func)))
            for each in self._above(node)
        )

    def _above(self, node):
        while node := self._parents.get(node):
            yield node

    def _texts(self, node):
        """The texts that an expression can have. One of which nothing is known is a blank."""
        if node is None or node in self._following:
            return set()
        self._following.add(node)
        try:
            match node:
                case ast.Constant(value=str(text)):
                    return {text}
                case ast.Constant():
                    return set()
                case ast.Name(id=name) if name in self._imported:
                    other = modules()[self._imported[name]]
                    return other._all_texts(other._assigned(name, None)) or {_blank(node)}
                case ast.Call(func=ast.Name(id=name)) if name in self._imported:
                    return modules()[self._imported[name]]._returned(name) or {_blank(node)}
                case ast.Call(func=ast.Name(id=name) | ast.Attribute(value=ast.Name(id="self"), attr=name)):
                    return self._returned(name) or {_blank(node)}
                case ast.JoinedStr(values=parts):
                    return self._joined(parts)
                case ast.BinOp(left=left, op=ast.Add(), right=right):
                    return self._joined([left, right])
            return self._all_texts(self._sources(node)) or {_blank(node)}
        finally:
            self._following.remove(node)

    def _returned(self, name):
        inside = (each for function in self._functions[name] for each in ast.walk(function))
        return self._all_texts(each.value for each in inside if isinstance(each, ast.Return | ast.Yield))

    def _all_texts(self, nodes):
        return {text for node in nodes for text in self._texts(node)}

    def _joined(self, parts):
        """Words that fill a blank are spelled out, so that a translator gets whole sentences."""
        choices, count = [], 1
        for part in parts:
            value = part.value if isinstance(part, ast.FormattedValue) else part
            texts = self._texts(value)
            is_wording = any(map(_has_words, texts)) or (len(texts) > 1 and all(map(str.isalpha, texts)))
            is_wording |= isinstance(value, ast.BoolOp) and any(map(str.isalpha, texts))  # a default
            is_spelled_out = is_wording and count * len(texts) <= _MOST_SPELLED_OUT
            if not (is_spelled_out or isinstance(value, ast.Constant | ast.JoinedStr | ast.IfExp)):
                self._aside |= texts
                texts = {_blank(value)}
            choices.append(texts)
            count *= len(texts)
        return {"".join(chosen) for chosen in product(*choices)}

    def _sources(self, node):
        """The expressions whose value this one may take."""
        match node:
            case ast.IfExp():
                return [node.body, node.orelse]
            case ast.Dict(keys=[ast.JoinedStr(), *_]):  # sentences, each with the condition for saying it
                return node.keys
            case ast.BoolOp(values=values) | ast.Dict(values=values):
                return values
            case ast.List(elts=values) | ast.Tuple(elts=values):
                return values
            case ast.NamedExpr() | ast.Starred() | ast.Await() | ast.Subscript():
                return [node.value]
            case ast.GeneratorExp() | ast.ListComp():
                return [node.elt]
            case ast.Name(id=name):
                return self._assigned(name, node)
            case ast.Call(func=ast.Attribute(attr="join", value=ast.Constant(value=" " | "\n"))):
                return node.args
            case ast.Call(func=ast.Attribute(attr="get", value=ast.Dict() as table), args=[_, default]):
                return [table, default]
            case ast.Call(func=ast.Attribute(attr="format" | "rstrip", value=template)):
                return [template]
        return []

    def _assigned(self, name, use):
        for scope in (each for each in self._above(use) if isinstance(each, _FUNCTIONS)):
            values = [value for node in ast.walk(scope) for value in _given_to(name, node)]
            parameters = [each.arg for each in (*scope.args.args, *scope.args.kwonlyargs)]
            if name in parameters:
                position = parameters.index(name) - (parameters[0] in ("self", "cls"))
                own_name = getattr(scope, "name", None)
                calls = (call for call in self._calls if _spelled(call.func).split(".")[-1] == own_name)
                return [*values, *(_argument(call, position, name) for call in calls)]
            if values:
                return values
        return [value for node in self._tree.body for value in _given_to(name, node)]


def _given_to(name, node):
    match node:
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
            pairs = zip(targets, values, strict=False)
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Subscript() as row):
            pairs = product(targets, [row])
        case ast.Assign(targets=targets, value=value):
            pairs = product(targets, [value])
        case ast.For(target=ast.Tuple(elts=targets), iter=ast.Tuple(elts=rows)):
            pairs = [pair for row in rows for pair in zip(targets, getattr(row, "elts", ()), strict=False)]
        case ast.For(target=ast.Tuple(elts=[_, target]), iter=ast.Call(ast.Attribute(table, "items"))):
            pairs = [(target, table)]
        case ast.comprehension(ast.Tuple(elts=[target, _]), ast.Call(ast.Attribute(table, "items"))):
            pairs = [(target, table)]
        case ast.AnnAssign() | ast.AugAssign() | ast.NamedExpr():
            pairs = [(node.target, node.value)]
        case ast.Call(func=ast.Attribute(attr="append", value=target), args=[value]):
            pairs = [(target, value)]
        case _:
            pairs = []
    return [value for target, value in pairs if getattr(target, "id", None) == name]


def _argument(call, position, keyword=""):
    named = (each.value for each in call.keywords if each.arg == keyword)
    return call.args[position] if position < len(call.args) else next(named, None)


def _spelled(callee):
    if isinstance(callee, ast.Attribute):
        return f"{_spelled(callee.value)}.{callee.attr}"
    return getattr(callee, "id", "")


def _blank(value):
    """A blank is named after the variable or the field that fills it."""
    match value:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.Subscript(slice=ast.Constant(str(name))):
            return "{" + name.strip("_").lower() + "}"
        case ast.Call(func=ast.Name(id="len" | "sum" | "abs")):
            return "{n}"
        case ast.Call(args=[first, *_]) | ast.Call(func=ast.Attribute(value=first)):
            return _blank(first)
    return "{value}"


def _has_words(text):
    """With fewer letters of its own, a sentence would be recognised in other people's texts."""
    return len(re.findall("[A-Za-z]", BLANK.sub("", text))) >= _LEAST_LETTERS and " " in text.strip()


def _numbered(sentence):
    """No two blanks of a sentence may have one name."""
    seen = []

    def name(blank):
        seen.append(blank[1])
        return f"{{{blank[1] or 'value'}{seen.count(blank[1]) if seen.count(blank[1]) > 1 else ''}}}"

    return BLANK.sub(name, sentence)


def _screening_rules():
    return yaml.safe_load((SOURCE / "diagnosis/screening/rules.yaml").read_text())["rules"]
