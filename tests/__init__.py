"""The folders mirror the packages. `rig` has what they share, and `faults` the fault rounds."""

from pathlib import Path

ROOT = Path(__file__).parents[1]
