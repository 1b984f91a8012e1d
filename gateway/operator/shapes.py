"""The shapes of request and reply that the API's routes share."""

from typing import Annotated, Generic, TypeVar

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field

Item = TypeVar("Item")
PageSize = Annotated[int, Query(ge=1, le=1000)]


class Body(BaseModel):
    """A request's body. An unknown key is an error: a misspelt `agent` must not resume every agent."""

    model_config = ConfigDict(extra="forbid")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="Pass as `after` for the next, older page.")
