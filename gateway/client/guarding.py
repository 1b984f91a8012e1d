"""`@guard`: ask the gateway, run the tool, and report its result.

- The tool runs only after a plain yes, and at most once.
- It runs on the copy of its arguments that was judged, which nobody else can change meanwhile.
- An argument is shown to the gateway exactly or the call is refused. A result is shown as well as it can be.
"""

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
from typing import Any, NamedTuple, ParamSpec, Protocol, TypeVar, overload
from uuid import UUID

from gateway.client.errors import ErrorHeld, Refused
from gateway.client.flows import Flows
from gateway.client.link import AWAITING, BLOCKING, run_blocking

_MOST_BITS = 14_000  # Python neither writes nor reads a much longer integer

P = ParamSpec("P")
R = TypeVar("R")
AsyncTool = Callable[P, Coroutine[Any, Any, R]]


class Decorator(Protocol):
    """A guarded tool may also return text: the stub of a result that is held."""

    @overload
    def __call__(self, function: AsyncTool[P, R], /) -> AsyncTool[P, R | str]: ...
    @overload
    def __call__(self, function: Callable[P, R], /) -> Callable[P, R | str]: ...


class _Ending(NamedTuple):
    """A tool's result or error. Raised from a coroutine, a StopIteration would turn into another error."""

    result: object = None
    error: Exception | None = None

    def deliver(self) -> object:
        if self.error is not None:
            raise self.error
        return self.result


def guarded(
    flows: Flows, function: Callable[..., Any], tool: str | None, ignore: Collection[str]
) -> Callable[..., Any]:
    if not (inspect.isfunction(function) or inspect.ismethod(function)):
        raise TypeError("`guard` takes a function or a method. Put it below every other decorator.")
    name = tool or function.__name__
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise _lazy(name)
    parameters, is_async = _Parameters(function, ignore), inspect.iscoroutinefunction(function)
    flows = dataclasses.replace(flows, mode=AWAITING if is_async else BLOCKING)

    async def run(args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Ending:
        """What is held never leaves this frame, so no traceback leads to it."""
        bound, judged = parameters.bind(args, kwargs)
        call_id = await flows.permit(name, judged)
        try:
            result = function(*bound.args, **bound.kwargs)
            result = _finished(name, await result if is_async else result)
        except Exception as error:
            stub = await flows.report(call_id, _as_text(error))
            return _Ending(error=ErrorHeld("error_held", stub) if stub else error)
        if not (stub := await flows.report(call_id, _as_text(result))):
            return _Ending(result)
        # A pair stays a pair, with nothing of either half: LangChain takes one as `(content, artifact)`.
        return _Ending((stub, None) if type(result) is tuple and len(result) == 2 else stub)

    def blocking(*args: Any, **kwargs: Any) -> object:
        return run_blocking(run(args, kwargs)).deliver()

    async def awaiting(*args: Any, **kwargs: Any) -> object:
        return (await run(args, kwargs)).deliver()

    return wraps(function)(awaiting if is_async else blocking)


class _Parameters:
    def __init__(self, function: Callable[..., Any], ignore: Collection[str]) -> None:
        self._signature = inspect.signature(function)
        self._ignored = {ignore} if isinstance(ignore, str) else set(ignore)
        if unknown := self._ignored - self._signature.parameters.keys():
            raise TypeError(f"{function.__name__} has no parameter `{min(unknown)}` to ignore.")
        owner = function.__qualname__.rpartition(".")[0]
        if owner and not owner.endswith("<locals>"):
            self._ignored |= {"self", "cls"}.intersection(list(self._signature.parameters)[:1])

    def bind(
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
        _as_json(value)  # first, so that nothing is copied that cannot be: a socket, a lock
        copy = deepcopy(value)
        return copy, _as_json(copy)
    except _Unrepresentable as error:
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


def _lazy(name: str) -> TypeError:
    return TypeError(
        f"{name} would do its work after it returns, past the verdict and the screening. "
        "A guarded tool returns its whole result, not an iterator or an awaitable."
    )


class _Unrepresentable(ValueError):
    """JSON would show the operator something other than what the tool gets."""


def _as_json(value: object) -> Any:
    """An argument as the policy and the operator see it. Raises _Unrepresentable."""
    match value:
        case Enum():
            return _as_json(value.value)
        case int() if value.bit_length() > _MOST_BITS:
            raise _Unrepresentable("a number with too many digits")
        case None | bool() | int():
            return value
        case float() if math.isfinite(value):
            return value
        case float():
            raise _Unrepresentable(f"the number {value}")
        case str():
            try:
                value.encode()
            except UnicodeEncodeError:
                raise _Unrepresentable("half of a surrogate pair") from None
            return value
        case date() | time():
            return value.isoformat()
        case Decimal() | UUID() | PurePath():
            return _as_json(str(value))
        case list() | tuple():
            return [_as_json(item) for item in value]
        case dict() if all(isinstance(key, str) for key in value):
            return {_as_json(key): _as_json(item) for key, item in value.items()}
        case dict():
            raise _Unrepresentable("a key that is not text")
    if (fields := _fields(value)) is None:
        raise _Unrepresentable(f"a value of the type {type(value).__name__}")
    return _as_json(fields)


def _as_text(result: object) -> str:
    """A result as text. This never raises, since the tool has run."""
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
    # An object with no `str` or `repr` of its own can still carry text into a graph's state.
    is_opaque = type(value).__str__ is object.__str__ and type(value).__repr__ is object.__repr__
    return _fields(value) or (is_opaque and getattr(value, "__dict__", None)) or str(value)


def _fields(value: Any) -> dict[str, Any] | None:
    """This avoids `model_dump`, whose serializers and exclusions can hide what the tool will read."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    # If nobody has imported pydantic, this is none of its models.
    if (pydantic := sys.modules.get("pydantic")) and isinstance(value, pydantic.BaseModel):
        return {**(value.__pydantic_private__ or {}), **(value.model_extra or {}), **vars(value)}
    return None
