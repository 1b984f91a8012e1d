"""Every signal that the watchdog can raise, each declared once, in the module for its kind.

A subclass of `Detector` is the whole declaration. Its class attributes say what the signal is called and what
follows from it, its fields are the thresholds that `watch.yaml` can set under `signals.NAME`, and its `see`
is a pure function of a session's window. Those of tier 1 run first.
"""

from gateway.diagnosis.watch.detectors import breakdown, impersonation, inventions, loops, outages
from gateway.diagnosis.watch.detectors.base import Detector

__all__ = ["DETECTORS", "breakdown", "impersonation", "inventions", "loops", "outages"]

DETECTORS = {each.name: each for each in sorted(Detector.__subclasses__(), key=lambda each: each.tier)}
