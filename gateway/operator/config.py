"""The routes for the files that the gateway follows: whether each is in force, and loading them now."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import BaseModel, Field

from gateway.operator.services import Gateway, Page

router = APIRouter(prefix="/v1/config")


class ConfigFile(BaseModel):
    file: str
    loaded_at: datetime = Field(description="When what is in force was loaded.")
    error: str | None = Field(description="Why the file as it is now was not loaded: one problem a line.")
    failed_at: datetime | None
    needs_restart: list[str] = Field(description="The keys that keep their old values until a restart.")


@router.get("")
def config_files(gateway: Gateway) -> Page[ConfigFile]:
    """The policy, `gateway.yaml`, `screen.yaml` and `watch.yaml`."""
    items = [
        ConfigFile(
            file=str(each.file),
            loaded_at=each.loaded_at,
            error=gateway.log.redactor.text(failure.text) if (failure := each.failure) else None,
            failed_at=failure.at if failure else None,
            needs_restart=[*each.needs_restart],
        )
        for each in gateway.live_files
    ]
    return Page(items=items, next=None)


@router.post("/reload")
def reload(gateway: Gateway) -> Page[ConfigFile]:
    """Load them all now, as SIGHUP does, and say how that went."""
    gateway.live_files.refresh(at_once=True)
    return config_files(gateway)
