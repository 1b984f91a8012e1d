"""How a harness's settings name its model's API, so that `connect` can put the model door there."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Self
from urllib.parse import quote, unquote, urlsplit

from gateway.harnesses.settings_files import CannotConnect

if TYPE_CHECKING:
    from gateway.harnesses.site import Edits, Site

NO_KEY = "held-by-anchorgate"  # It stands where a harness would not start without a key.


class KeyMissing(CannotConnect):
    """The harness has no key to hand over, which does no harm if the gateway has one already."""


@dataclass(frozen=True)
class ModelAccess:
    """How the harness reaches its model without the gateway."""

    url: str  # the base URL, to which it appends the paths of its requests
    headers: Mapping[str, str] = field(default_factory=dict)  # with its key, unless it signs in or needs none


@dataclass(frozen=True)
class ModelDoor:
    url: str  # for a client that appends `/v1/messages`
    versioned_url: str  # for one that appends `/chat/completions` or `/responses`
    token: str
    # If the gateway holds no key, the harness keeps its own sign-in and sends the token in this header.
    token_header: str | None = None

    @classmethod
    def at(cls, gateway: str, name: str, target: str, token: str, token_header: str | None = None) -> Self:
        """`target` is the upstream's own URL. One that has a path names its API's version by itself."""
        url = f"{gateway}/model/{quote(name)}"
        return cls(url, url if urlsplit(target).path.strip("/") else f"{url}/v1", token, token_header)


def upstream_behind(url: object, gateway: str) -> str | None:
    """The name of the upstream, if this is the URL of a model door of that gateway."""
    before, _, rest = str(url).partition("/model/")
    return unquote(rest.partition("/")[0]) or None if before == gateway else None


@dataclass(frozen=True)
class ModelSettings(ABC):
    site: "Site"

    sign_in_hosts: ClassVar[Sequence[str]] = ()  # where it renews a sign-in, which needs a tunnel still
    # It calls these at every start and works without them. A tunnel there would get around the budget.
    optional_hosts: ClassVar[Sequence[str]] = ()
    sandbox_defaults: ClassVar[Mapping[tuple[str, ...], object]] = {}  # with which it needs none of them

    @abstractmethod
    def access(self, shell: Mapping[str, str]) -> ModelAccess:
        """`shell` has the variables that it is started with. Raises CannotConnect if no door would fit."""

    @abstractmethod
    def point_at(self, edits: "Edits", door: ModelDoor) -> None:
        """Plan settings that use the door alone. If the gateway holds a key, take the harness's own out.

        It is called again whenever the token or the gateway's address has changed. `Site.model_url` must
        then give the door's URL.
        """
