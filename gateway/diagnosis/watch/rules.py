"""The watchdog's settings: `defaults.yaml` and the detectors' defaults, with `watch.yaml` laid over them."""

from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, PrivateAttr, create_model

from gateway.base import units
from gateway.base.document import Document, Section
from gateway.base.live import Live, Loaded, versions_of
from gateway.diagnosis.watch.detectors import DETECTORS
from gateway.diagnosis.watch.detectors.base import Count, Detector
from gateway.diagnosis.watch.vocabulary import Vocabulary
from gateway.state.settings import Period, Url
from gateway.state.substitution import Substitutions

D = TypeVar("D", bound=Detector)

_DEFAULTS = Path(__file__).with_name("defaults.yaml")

_SIGNAL_FIELDS: dict[str, Any] = {
    name: (each, Field(default_factory=each)) for name, each in DETECTORS.items()
}
_Signals = create_model("Signals", __base__=Section, **_SIGNAL_FIELDS)


def _known(signal: str) -> str:
    if signal not in DETECTORS:
        raise ValueError(f"`{signal}` is no signal; expected one of {', '.join(DETECTORS)}")
    return signal


def _may_kill(signal: str) -> str:
    if DETECTORS[signal].tier == 1:
        raise ValueError(f"`{signal}` only nudges; a kill needs a tier 2 signal")
    return signal


Signal = Annotated[str, AfterValidator(_known)]


class Heartbeat(Section):
    url: Url | None
    every: Period


class Nudging(Section):
    every: Period
    subsides_after: Count


class Lifetime(Section):
    quiet_for: Period
    ignore_after: Period


class Sizes(Section):
    messages: Count
    sessions: Count
    refusals: Count
    memory: Annotated[int, BeforeValidator(units.size), Field(gt=0)]


class Rules(Section):
    with_serve: bool
    heartbeat: Heartbeat
    kill: dict[Annotated[Signal, AfterValidator(_may_kill)], Annotated[int, Field(ge=1, le=3)]]
    nudge: Nudging
    incident: Lifetime
    window: Sizes
    signals: Annotated[dict[str, Detector], PlainValidator(lambda data: dict(_Signals.model_validate(data)))]
    vocabulary: Vocabulary

    _files: tuple[Path, ...] = PrivateAttr(default=())

    @property
    def files(self) -> tuple[Path, ...]:
        """The credential files that the heartbeat's URL is read from."""
        return self._files

    def of(self, detector: type[D]) -> D:
        """Return a detector with the thresholds that are in force."""
        return cast(D, self.signals[detector.name])


def load_rules(overrides: Path | None = None, *, live: bool = False) -> Rules:
    """Raises DocumentError. Only a `live` watchdog needs the heartbeat's variables to be set."""
    defaults = Document.read(_DEFAULTS)
    document = Document.read(overrides) if overrides and overrides.exists() else defaults
    document.data = _laid_over(defaults.data, document.data)
    if not live and isinstance(document.data, dict):
        document.data["heartbeat"] = defaults.data["heartbeat"]
    substitutions = Substitutions(document.file.parent)
    rules = substitutions.validate(document, Rules)
    rules._files = tuple(substitutions.files)
    return rules


def read_live_rules(overrides: Path) -> Loaded[Rules]:
    version, rules = versions_of(overrides), load_rules(overrides, live=True)
    return Loaded(rules, (version, rules.heartbeat.url, versions_of(*rules.files)), rules.files)


def live_overrides(file: Path) -> Live[Rules | None]:
    """For the gateway, which only checks them. With no such file, it does not spend time on the defaults."""
    return Live(file, lambda: read_live_rules(file) if file.exists() else Loaded(None, None))


def _laid_over(default: Any, own: Any) -> Any:
    if isinstance(default, dict) and isinstance(own, dict):
        return default | {key: _laid_over(default.get(key), value) for key, value in own.items()}
    return default if own is None else own
