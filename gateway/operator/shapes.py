"""The shapes of request and reply that the API's routes share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Generic, TypeVar

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field

from gateway.base.web.problem import Problem

Item = TypeVar("Item")
PageSize = Annotated[int, Query(ge=1, le=1000)]


class Body(BaseModel):
    """A request's body. An unknown key is an error: a misspelt `agent` must not resume every agent."""

    model_config = ConfigDict(extra="forbid")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="Pass as `after` for the next, older page.")


@contextmanager
def known_cursor() -> Iterator[None]:
    """Put this around the query for a page, which raises KeyError if `after` names no item."""
    try:
        yield
    except KeyError:
        raise Problem(422, "invalid_request", "after: no item has this id") from None
