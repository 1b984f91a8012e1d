"""Python's values as the gateway sees them: an argument exactly or not at all, a result as well as can be."""

import dataclasses
import inspect
import json
import math
import sys
from collections.abc import AsyncIterator, Callable, Collection, Coroutine, Iterator
from copy import deepcopy
from datetime import date, time
from decimal import Decimal
from enum import Enum
from functools import wraps
from pathlib import PurePath
from typing import Any, NoReturn, ParamSpec, Protocol, TypeVar, overload
from uuid import UUID

from gateway.client.errors import ErrorHeld, Refused
from gateway.client.flows import Flows
from gateway.client.link import arun, run

_MOST_BITS = 14_000  # Python neither writes nor reads a much longer integer


class Unfaithful(ValueError):
    """JSON would show the operator something other than what the tool gets."""


def as_json(value: object) -> Any:
    match value:
        case Enum():
            return as_json(value.value)
        case int() if value.bit_length() > _MOST_BITS:
            raise Unfaithful("a number with too many digits")
        case None | bool() | int():
            return value
        case float() if math.isfinite(value):
            return value
        case float():
            raise Unfaithful(f"the number {value}")
        case str():
            try:
                value.encode()
            except UnicodeEncodeError:
                raise Unfaithful("half of a surrogate pair") from None
            return value
        case date() | time():
            return value.isoformat()
        case Decimal() | UUID() | PurePath():
            return as_json(str(value))
        case list() | tuple():
            return [as_json(item) for item in value]
        case dict() if all(isinstance(key, str) for key in value):
            return {as_json(key): as_json(item) for key, item in value.items()}
        case dict():
            raise Unfaithful("a key that is not text")
    if (fields := _fields(value)) is None:
        raise Unfaithful(f"a value of the type {type(value).__name__}")
    return as_json(fields)


def as_text(result: object) -> str:
    """It never raises, since the tool has run."""
    if isinstance(result, str):
        return result
    try:
        shown = _shown(result) if isinstance(result, bytes | BaseException) else None
        return shown or json.dumps(result, ensure_ascii=False, default=_shown)
    except Exception:
        try:
            return str(result)
        except Exception:
            return f"<{type(result).__name__}>"


def _shown(value: object) -> Any:
    if isinstance(value, BaseException):
        return f"{type(value).__name__}: {value}"
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return _fields(value) or _attributes(value) or str(value)


def _attributes(value: object) -> dict[str, Any] | None:
    """An object that says nothing of itself as text can still carry text into a graph's state."""
    kind = type(value)
    is_mute = kind.__str__ is object.__str__ and kind.__repr__ is object.__repr__
    return getattr(value, "__dict__", None) if is_mute else None


def _fields(value: Any) -> dict[str, Any] | None:
    """Not `model_dump`, whose serializers and exclusions can hide what the tool will read."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    # If nobody has imported pydantic, this is none of its models.
    if (pydantic := sys.modules.get("pydantic")) and isinstance(value, pydantic.BaseModel):
        return {**(value.__pydantic_private__ or {}), **(value.model_extra or {}), **vars(value)}
    return None


# MERGED
# `@guard`: ask, run, report.
#
# - The tool runs only after a plain yes, and at most once.
# - It runs on the copy of its arguments that was judged, which nobody else can change meanwhile.


P = ParamSpec("P")
R = TypeVar("R")


class Decorator(Protocol):
    """A guarded tool may also return text: the stub of a result that is held."""

    @overload
    def __call__(
        self, function: Callable[P, Coroutine[Any, Any, R]], /
    ) -> Callable[P, Coroutine[Any, Any, R | str]]: ...
    @overload
    def __call__(self, function: Callable[P, R], /) -> Callable[P, R | str]: ...


def guarded(
    flows: Flows, function: Callable[..., Any], tool: str | None, ignore: Collection[str]
) -> Callable[..., Any]:
    if not (inspect.isfunction(function) or inspect.ismethod(function)):
        raise TypeError("`guard` takes a function or a method. Put it below every other decorator.")
    name = tool or function.__name__
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise _lazy(name)
    parameters, link = _Parameters(function, ignore), flows.link

    @wraps(function)
    def blocking(*args: Any, **kwargs: Any) -> Any:
        bound, judged = parameters.fix(args, kwargs)
        call_id = run(flows.permit(name, judged), link.send)
        try:
            result = _finished(name, function(*bound.args, **bound.kwargs))
        except Exception as error:
            if not (stub := run(flows.report(call_id, as_text(error)), link.send)):
                raise
        else:
            return _shown_guarding(result, run(flows.report(call_id, as_text(result)), link.send))
        _raise_held(stub)

    @wraps(function)
    async def awaiting(*args: Any, **kwargs: Any) -> Any:
        bound, judged = parameters.fix(args, kwargs)
        call_id = await arun(flows.permit(name, judged), link.asend)
        try:
            result = _finished(name, await function(*bound.args, **bound.kwargs))
        except Exception as error:
            if not (stub := await arun(flows.report(call_id, as_text(error)), link.asend)):
                raise
        else:
            return _shown_guarding(result, await arun(flows.report(call_id, as_text(result)), link.asend))
        _raise_held(stub)

    return awaiting if inspect.iscoroutinefunction(function) else blocking


class _Parameters:
    def __init__(self, function: Callable[..., Any], ignore: Collection[str]) -> None:
        self._signature = inspect.signature(function)
        self._ignored = {ignore} if isinstance(ignore, str) else set(ignore)
        if unknown := self._ignored - self._signature.parameters.keys():
            raise TypeError(f"{function.__name__} has no parameter `{min(unknown)}` to ignore.")
        owner = function.__qualname__.rpartition(".")[0]
        if owner and not owner.endswith("<locals>"):
            self._ignored |= {"self", "cls"}.intersection(list(self._signature.parameters)[:1])

    def fix(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[inspect.BoundArguments, dict[str, Any]]:
        """The arguments to run with, and the same as the policy sees them: by name, defaults included."""
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        judged: dict[str, Any] = {}
        for name in [name for name in bound.arguments if name not in self._ignored]:
            bound.arguments[name], shown = _copied(name, bound.arguments[name])
            if self._signature.parameters[name].kind is not inspect.Parameter.VAR_KEYWORD:
                judged[name] = shown
            elif twice := judged.keys() & shown.keys():
                raise _unjudgeable(min(twice), "two values")
            else:
                judged |= shown
        return bound, judged


def _copied(name: str, value: object) -> tuple[Any, Any]:
    try:
        as_json(value)  # first, so that nothing is copied that cannot be: a socket, a lock
        copy = deepcopy(value)
        return copy, as_json(copy)
    except Unfaithful as error:
        raise _unjudgeable(name, str(error)) from None
    except RecursionError:
        raise _unjudgeable(name, "too many levels") from None


def _unjudgeable(name: str, what: str) -> Refused:
    detail = f"The argument `{name}` holds {what}, which cannot be shown as JSON. The call did not run."
    return Refused("bad_argument", detail)


def _finished(name: str, result: R) -> R:
    if inspect.iscoroutine(result):
        result.close()
    if inspect.isawaitable(result) or isinstance(result, Iterator | AsyncIterator):
        raise _lazy(name)
    return result


def _shown_guarding(result: object, stub: str | None) -> object:
    """A pair stays a pair, with nothing of either half: LangChain takes one as `(content, artifact)`."""
    if not stub:
        return result
    return (stub, None) if type(result) is tuple and len(result) == 2 else stub


def _lazy(name: str) -> TypeError:
    return TypeError(
        f"{name} would do its work after it returns, past the verdict and the screening. "
        "A guarded tool returns its whole result, not an iterator or an awaitable."
    )


def _raise_held(stub: str) -> NoReturn:
    """Called outside the `except`, so that no traceback shows the held text as this error's context."""
    raise ErrorHeld("error_held", stub)
