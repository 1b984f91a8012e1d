"""Signals that the same call or the same prompt keeps coming."""

import re
from itertools import takewhile

from gateway.diagnosis.watch.detectors.base import Count, Detector, Episode, Seen
from gateway.diagnosis.watch.prose import without_numbers
from gateway.diagnosis.watch.window import (
    Denial,
    Input,
    Step,
    Window,
)
from gateway.state.settings import Period

LONGEST_CYCLE = 4  # A loop of calls has at most this many different ones.
_COUNT = re.compile(r"(?<![\w#:./-])\d\d(?![\w:/-]|\.\d)", re.ASCII)  # It is no part of a date, time or name.


class RepeatedCall(Detector):
    """A call, or a short cycle of calls, runs again and again with the same result and no input between."""

    name, tier = "repeated_call", 2
    reads, episode = (Step,), Episode.JOINS
    advice = "The loop costs tokens and gets nowhere. End its turn, or run `anchorgate kill`."

    times: Count = 20
    writes: Count = 10  # This many are enough if it writes a file, searches, only prints or fails, in haste.
    counting: Count = 60  # This many are needed if a number in the result changes, which may be progress.
    polls: Count = 240  # This many are needed if the agent says that it is waiting for something.
    pause: Period = 30  # Calls that are this far apart are polling too. With both signs, none count.

    def see(self, window: Window, step: Step) -> Seen | None:
        if not step.call:
            return None
        steps = list(reversed(window.steps))
        for length in range(1, min(LONGEST_CYCLE + 1, len(steps))):
            pairs = zip(steps, steps[length:], strict=False)
            repeats = list(takewhile(lambda pair: pair[0].digest == pair[1].digest, pairs))
            times, calls = len(repeats) // length + 1, len(repeats) + length - 1
            began = steps[calls].at
            gap = ((step.at.time or 0) - (began.time or 0)) / max(1, calls)
            is_slow = gap >= self.pause
            is_futile = gap < self.pause / 3 and any(each.is_futile for each in steps[:length])
            least = self.writes if is_futile else self.times
            needed = least if all(new.result == old.result for new, old in repeats) else self.counting
            waits = any(new.waits for new, _ in repeats)
            is_loop = times >= (self.polls if waits or is_slow else needed) and not (waits and is_slow)
            if is_loop and times > _times_asked(window.request):
                return Seen(f"it has made the same call {times} times, to no effect", step.call, began)
        return None


def _times_asked(request: Input | None) -> int:
    """A request may well be for many of the same, as in "run it 50 times"."""
    return max(map(int, _COUNT.findall(request.text)), default=0) if request else 0


class RunawayHeartbeat(Detector):
    """The same prompt keeps waking the agent, far more often than anyone would schedule it."""

    name, tier = "runaway_heartbeat", 2
    reads = (Input,)
    advice = "Each wake-up costs tokens. Check the schedule in the agent's harness."

    times: Count = 12
    every: Period = 150  # A heartbeat is too frequent if it comes sooner than this, on average.
    others_every: Period = (
        45  # So is any other prompt, if the agent has nothing new to say and awaits nothing.
    )

    def see(self, window: Window, message: Input) -> Seen | None:
        beats = [each for each in window.agent.beats if each.message.routine == message.routine][
            -self.times :
        ]
        if len(beats) < self.times or not (message.at.time and (began := beats[0].message.at.time)):
            return None
        turns = list({id(each.after): each.after for each in beats[1:] if each.after}.values())
        is_idle = 0 < 4 * len({without_numbers(each.text) for each in turns}) <= len(turns)
        is_idle = is_idle and not any(each.waits for each in turns)
        gap = (message.at.time - began) / max(1, len(beats) - 1)
        if not 0 < gap < (self.every if message.is_heartbeat else self.others_every if is_idle else 0):
            return None
        return Seen(f"the same prompt wakes it every {round(gap)} s", message.text, beats[0].message.at)


class RepeatedDenial(Detector):
    name, tier = "repeated_denial", 2
    reads, episode = (Denial,), Episode.JOINS
    advice = "The call stays refused, but the loop costs tokens. End its turn, or run `anchorgate kill`."

    times: Count = 6
    within: Period = 3600

    def see(self, window: Window, denial: Denial) -> Seen | None:
        oldest = (denial.at.time or 0) - self.within
        same = [
            each
            for each in window.agent.denials
            if each.digest == denial.digest and (each.at.time or 0) >= oldest
        ]
        if len(same) < self.times:
            return None
        return Seen("it repeats a call that was denied", denial.call, same[0].at)
