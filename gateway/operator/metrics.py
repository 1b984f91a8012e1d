"""`GET /metrics`, for Prometheus.

- No label holds anything that an agent chose, so the number of series is fixed.
- It answers while storage fails or hangs. What cannot be read is left out, never given as 0.
"""

import asyncio
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.utils import floatToGoString

from gateway.base.background import SingleFlight
from gateway.diagnosis.provenance.history import History
from gateway.operator.services import Services
from gateway.pipeline.meter import BOUNDS, Durations
from gateway.state import health
from gateway.state.tables import now

router = APIRouter()


@dataclass
class _Scrape:
    families: list[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.families


class Metrics:
    def __init__(self, services: Services, release: str) -> None:
        self._services = services
        self._release = release
        self._process = ProcessCollector(registry=None)
        self._backlog = SingleFlight(lambda: health.backlog(services.database))
        self._index_lag = SingleFlight(History(services.home).lag)
        self._free = SingleFlight(lambda: shutil.disk_usage(services.home.log).free)

    async def text(self) -> bytes:
        checks, backlog, behind, free = await asyncio.gather(
            self._services.readiness_checks(),
            self._backlog.result(),
            self._index_lag.result(),
            self._free.result(),
        )
        families = [
            _labelled("build_info", "The release that is running.", "version", {self._release: 1}),
            _labelled("ready", "Whether each of the checks behind /readyz passes.", "check", checks),
            *self._in_memory(),
            *_waiting(backlog),
            *_gauge("index_lag_seconds", "The age of the oldest record that the index lacks.", behind),
            *_gauge("log_free_bytes", "The room that is left on the log's disk.", free),
            *self._process.collect(),
        ]
        return generate_latest(_Scrape(families))

    def _in_memory(self) -> Iterator[Metric]:
        meter = self._services.meter
        yield _counter("calls", "Calls that were judged.", "verdict", meter.verdicts)
        yield _counter("call_outcomes", "Calls that have ended.", "outcome", meter.outcomes)
        yield _histogram("judging_seconds", "From a call's arrival until it is on record.", meter.judging)
        yield _histogram("allowed_call_seconds", "An allowed call, its upstream included.", meter.running)

        order, deliveries = self._services.switch.order, self._services.outbox.deliveries()
        stages = {"all": order.stage, "named": max(order.agents.values(), default=0)}
        yield _labelled("kill_stage", "For all agents, and the highest for a named one.", "scope", stages)
        silent = sum(not warden.answering for warden in self._services.switch.wardens.roll_call())
        yield from _gauge("wardens_silent", "Wardens that have a token and do not answer.", silent)
        yield from _gauge("pins", "Pins in force.", len(self._services.pins.standing()))
        waiting = sum(each.waiting for each in deliveries)
        failing = sum(bool(each.error) for each in deliveries)
        yield from _gauge("outbox_waiting", "Notifications that are yet to be delivered.", waiting)
        yield from _gauge("outbox_failing", "Notify URLs whose last delivery failed.", failing)


@router.get("/metrics", response_class=Response)
async def metrics(request: Request) -> Response:
    """In Prometheus's text format. A token with the role `metrics` may read this, and nothing else."""
    return Response(await request.app.state.metrics.text(), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _waiting(backlog: health.Backlog | None) -> Iterator[Metric]:
    if backlog:
        waited = (now() - backlog.oldest_approval).total_seconds() if backlog.oldest_approval else 0
        yield from _gauge("approvals_pending", "Calls that wait for the operator.", backlog.approvals)
        yield from _gauge("approvals_oldest_seconds", "How long the oldest of them has waited.", waited)
        yield from _gauge("holds_pending", "Suspect texts that wait for the operator.", backlog.holds)
        yield from _gauge("alerts_open", "Alerts that nobody has acknowledged.", backlog.alerts)


def _gauge(name: str, meaning: str, value: float | None) -> Iterator[Metric]:
    if value is not None:
        yield GaugeMetricFamily(f"anchorgate_{name}", meaning, value)


def _labelled(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"anchorgate_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


def _counter(name: str, meaning: str, label: str, counts: Mapping[tuple[str, str], int]) -> Metric:
    family = CounterMetricFamily(f"anchorgate_{name}", meaning, labels=["door", label])
    for labels, count in counts.items():
        family.add_metric(labels, count)
    return family


def _histogram(name: str, meaning: str, by_door: Mapping[str, Durations]) -> Metric:
    family = HistogramMetricFamily(f"anchorgate_{name}", meaning, labels=["door"])
    bounds = [*map(floatToGoString, BOUNDS), "+Inf"]
    for door, durations in by_door.items():
        buckets = list(zip(bounds, accumulate(durations.counts), strict=True))
        family.add_metric([door], buckets, durations.total)
    return family
