"""Work on a large text, done away from the event loop and fairly among callers.

Each caller has one thread. So an agent that sends many costly texts makes only itself wait, and only one of
its jobs at a time competes for the interpreter's lock. A thread is no help while C code holds that lock, so
the work must also come in short steps, as `gateway.provenance.fold` shows.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache
from typing import TypeVar, TypeVarTuple

Args = TypeVarTuple("Args")
Result = TypeVar("Result")

caller: ContextVar[str] = ContextVar("caller", default="")  # the name of the token that a request came with


async def offload(work: Callable[[*Args], Result], *args: *Args) -> Result:
    return await asyncio.get_running_loop().run_in_executor(_thread_of(caller.get()), work, *args)


@cache
def _thread_of(name: str) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, f"work for {name}")
