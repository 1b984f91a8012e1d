"""Decides what happens to each message. Five loops share the backlog, and none waits for another's server.

- Telegram forgets a message only after it is saved here, unless a full disk and a flood come together.
- A message reaches the agent only after the gateway has recorded it, and has not held it.
- A turn is saved as started before it starts, and is never started again. If it fails, the operator is told.
- /stop needs only the operator's listener: not the agent listener, the log, the disk or the end of a turn.
"""

import hashlib
import logging
import time
from collections.abc import Callable, Container
from functools import partial
from typing import NoReturn

from gateway.base import background
from gateway.cli.bridge import notices
from gateway.cli.bridge.backlog import Backlog, Message, State
from gateway.cli.bridge.delivery import Delivery, NotReady, NotStarted, TurnFailed, frame_for, inert
from gateway.cli.bridge.errors import RequestFailed
from gateway.cli.bridge.gateway_api import Channel, Halt, Standing, StopSwitch
from gateway.cli.bridge.notifier import Notifier
from gateway.cli.bridge.telegram import Bot, Incoming

logger = logging.getLogger(__name__)

_TICK_SECONDS = 1.0
_LONGEST_PAUSE = 5  # in ticks; a longer one would delay /stop
_LATE_SECONDS = 120
_MOST_STARTS = 3
_MOST_FROM_ONE, _MOST_FROM_ALL = 50, 300  # waiting messages of those who are not operators

_LAPSED = 401
_BAD_TOKEN = (_LAPSED, 403)
_BAD_BOT_TOKEN = (401, 404)
_BAD_REQUEST = (400, 413, 422)
_MISTAKES = {*_BAD_TOKEN, *_BAD_REQUEST, 404}
_CONFLICT = 409


class _Cancelled(Exception):
    """A /stop has overtaken the message that was about to be delivered."""


class Relay:
    def __init__(
        self, bot: Bot, channel: Channel, switch: StopSwitch | None, delivery: Delivery, backlog: Backlog
    ) -> None:
        self._bot, self._channel, self._switch = bot, channel, switch
        self._delivery, self._backlog = delivery, backlog
        self._confirmation: int | None = None
        self._synced_at = 0.0
        self._notifier = Notifier(bot, backlog)

    def run(self) -> NoReturn:
        self._check_tokens()
        notify = partial(self._notifier.send_next, _TICK_SECONDS)
        for step in (self._stop, self._record, self._deliver, notify):
            background.start("bridge", _repeat, step)
        # Until the gateway has named the operators once, nobody's /stop could be told from a stranger's.
        while not self._backlog.read(lambda state: state.operators is not None, _TICK_SECONDS):
            pass
        _repeat(self._listen, fatal=_BAD_BOT_TOKEN)

    def _check_tokens(self) -> None:
        """A mistake ends the start. An absent gateway or a lapsed channel token must not silence /stop."""
        can_stop = self._switch and self._backlog.read(lambda state: state.operators)
        _check(self._standing, fatal=_MISTAKES - {_LAPSED} if can_stop else _MISTAKES)
        if self._switch:
            _check(self._switch.check, fatal=_MISTAKES)
        else:
            logger.warning("/stop cannot halt, because ANCHORGATE_STOP_TOKEN is not set.")

    # Listening.

    def _listen(self) -> None:
        name = self._bot.name
        try:
            batch = self._bot.poll(self._confirmation)
        except RequestFailed as error:
            if error.status == _CONFLICT:
                with self._backlog.changing() as state:
                    self._notifier.announce(state, notices.CONFLICT)
            raise
        self._confirmation = None
        if batch.messages:
            with self._backlog.changing() as state:
                for incoming in batch.messages:
                    self._take(state, incoming, name)
        try:
            self._backlog.save()
        except OSError:
            if not batch.is_full:  # A full one is kept only in memory, since a /stop may be behind it.
                raise
        self._confirmation = batch.confirmation

    def _take(self, state: State, incoming: Incoming, bot_name: str) -> None:
        is_operators = incoming.sender in (state.operators or ())
        is_stop = is_operators and incoming.says_stop_to(bot_name)
        if not (incoming.is_private or is_stop) or incoming.pinned_message:
            return
        message = Message(
            key=f"{incoming.chat.id}:{incoming.message_id}:{incoming.date}",
            sender=incoming.sender,
            text=inert(incoming.words, is_operators=is_operators),
            reply_to=incoming.message_id if incoming.is_private else None,
        )
        # Telegram repeats what it has no confirmation for, and also reports an edit that changed no word.
        before, digest = state.seen.get(message.key), hashlib.sha256(message.text.encode()).hexdigest()[:16]
        if before is not None and (before == digest or not incoming.is_edit):
            return
        state.remember(message.key, digest)
        if incoming.is_edit and not (is_stop and before):
            self._notifier.tell(state, message, notices.NO_EDITS)
        elif is_stop:
            self._take_stop(state, message, 0 if incoming.is_edit else time.time() - incoming.date)
        elif not message.text.strip():
            self._notifier.tell(state, message, notices.ONLY_TEXT)
        elif state.is_from_operator(message) or _has_room_for(state, message):
            state.messages.append(message)
        else:
            self._notifier.announce(state, notices.FLOOD)

    # Stopping.

    def _take_stop(self, state: State, stop: Message, age: float) -> None:
        """What the operators said before is cancelled, or the resume would set off what was to be stopped."""
        earlier = [each for each in state.messages if state.is_from_operator(each) and not each.is_cancelled]
        for message in (*earlier, stop):
            message.is_cancelled = True
        state.messages = [
            each for each in state.messages if not (each.is_cancelled and each.step == "recorded")
        ]
        state.messages.append(stop)
        state.stops.append(stop.model_copy())
        if age > _LATE_SECONDS:
            self._notifier.tell(state, stop, notices.late(int(age // 60)))
        if count := sum(message.step != "started" for message in earlier):
            self._notifier.tell(state, stop, notices.cancelled(count))

    def _stop(self) -> None:
        if not (stops := self._backlog.read(lambda state: list(state.stops), _TICK_SECONDS)):
            return
        try:
            answer = _answer_to(self._switch.halt()) if self._switch else notices.NO_STOP_TOKEN
        except RequestFailed as error:
            self._delivery.interrupt()
            why = notices.STOP_REFUSED if error.status in _BAD_TOKEN else notices.STOP_UNANSWERED
            with self._backlog.changing() as state:
                for stop in (each for each in stops if each.told != why):
                    stop.told = why
                    self._notifier.tell(state, stop, notices.NOT_CONFIRMED, why, notices.STILL_TRYING)
            raise
        self._delivery.interrupt()  # This comes second, so that the halt's snapshot has the turn's processes.
        with self._backlog.changing() as state:
            del state.stops[: len(stops)]
            for stop in stops:
                self._notifier.tell(state, stop, answer)

    # Recording.

    def _record(self) -> None:
        message = self._backlog.read(lambda state: state.next_at("received"), _TICK_SECONDS)
        try:
            if message:
                self._hand_in(message)
            if time.monotonic() >= self._synced_at + _TICK_SECONDS:
                self._standing()
                self._collect_released()
                self._synced_at = time.monotonic()
        except RequestFailed as error:
            self._notifier.obstacles["received"] = _obstacle_in(error)
            raise
        self._notifier.obstacles.pop("received", None)

    def _hand_in(self, message: Message) -> None:
        try:
            answer = self._channel.record(message.sender, message.text)
            logger.info("A message from %s is on record as %s.", message.sender, answer["origin"])
            withheld = notices.HELD if answer["held"] else None
        except RequestFailed as error:
            if error.status not in _BAD_REQUEST:
                raise
            logger.warning("%s", error)
            withheld = notices.NOT_RECORDED
        with self._backlog.changing() as state:
            message.step = "recorded"
            if withheld or message.is_cancelled:
                state.remove(message)
            if withheld and not message.is_cancelled:
                self._notifier.tell(state, message, withheld)

    def _collect_released(self) -> None:
        for item in self._channel.released():
            with self._backlog.changing() as state:
                if item["id"] not in state.seen:
                    state.remember(item["id"])
                    text = inert(item["text"], is_operators=item["sender"] in (state.operators or ()))
                    state.messages.append(
                        Message(key=item["id"], sender=item["sender"], text=text, step="recorded")
                    )
            self._backlog.save()
            self._channel.acknowledge(item["id"])

    def _standing(self) -> Standing:
        standing = self._channel.standing()
        known = self._backlog.read(lambda state: (state.operators, state.language))
        if known != (standing.operators, standing.language):
            with self._backlog.changing() as state:
                state.operators, state.language = standing.operators, standing.language
            if not standing.operators:
                logger.warning("The channel lists no operator. Add your id under `channels` in gateway.yaml.")
        return standing

    # Delivering.

    def _deliver(self) -> None:
        if interrupted := self._backlog.read(lambda state: state.next_at("started")):
            self._finish(interrupted, notices.FAILED, notices.BRIDGE_ENDED)
        if not (message := self._backlog.read(_next_to_deliver, _TICK_SECONDS)):
            return
        try:
            if self._standing().stopped:
                raise NotReady(notices.STOPPED)
            self._delivery.deliver(frame_for(message.sender), message.text, partial(self._begin, message))
        except _Cancelled:
            if message.is_cancelled:
                self._finish(message)
        except (RequestFailed, NotReady) as why:
            self._notifier.obstacles["recorded"] = _obstacle_in(why)
            raise
        except NotStarted as why:
            self._notifier.obstacles["recorded"] = str(why)
            if message.failed_starts + 1 < _MOST_STARTS and not message.is_cancelled:
                with self._backlog.changing():
                    message.step, message.failed_starts = "recorded", message.failed_starts + 1
                raise
            self._finish(message, notices.NEVER_STARTED, str(why))
        except TurnFailed as why:
            self._finish(message, notices.FAILED, notices.CUT_SHORT if message.is_cancelled else str(why))
        else:
            self._finish(message)
        self._notifier.obstacles.pop("recorded", None)

    def _begin(self, message: Message) -> None:
        self._channel.renew(message.sender, message.text)
        with self._backlog.changing() as state:
            if state.stops or message.is_cancelled:
                raise _Cancelled
            message.step = "started"
        try:
            self._backlog.save()
        except OSError:
            with self._backlog.changing():
                message.step = "recorded"
            raise NotReady(notices.CANNOT_SAVE) from None
        self._notifier.obstacles["recorded"] = notices.BUSY

    def _finish(self, message: Message, *failure: str) -> None:
        with self._backlog.changing() as state:
            state.remove(message)
            if failure and state.is_from_operator(message):
                self._notifier.tell(state, message, *failure)
            elif failure:
                logger.warning("The message from %s failed. %s", message.sender, failure[-1])
                self._notifier.announce(state, f"{notices.STRANGERS_FAILED} {failure[-1]}")


def _check(ask: Callable[[], object], fatal: Container[int]) -> None:
    try:
        ask()
    except RequestFailed as error:
        if error.status in fatal:
            raise
        logger.warning("%s", error)


def _repeat(step: Callable[[], None], fatal: Container[int] = ()) -> NoReturn:
    """After a failure it pauses, longer each time. A failure that goes on is logged once."""
    failures, last = 0, None
    while True:
        try:
            step()
            failures, last = 0, None
        except Exception as error:
            if isinstance(error, RequestFailed) and error.status in fatal:
                raise
            if str(error) != last:
                is_expected = isinstance(error, RequestFailed | NotReady | NotStarted | OSError)
                logger.warning("%s", last := str(error), exc_info=not is_expected)
            failures += 1
            asked = error.retry_after if isinstance(error, RequestFailed) else 0
            time.sleep(max(asked, _TICK_SECONDS * min(failures, _LONGEST_PAUSE)))


def _has_room_for(state: State, message: Message) -> bool:
    others = [each.user for each in state.messages if not state.is_from_operator(each)]
    return len(others) < _MOST_FROM_ALL and others.count(message.user) < _MOST_FROM_ONE


def _next_to_deliver(state: State) -> Message | None:
    return None if state.stops else state.next_at("recorded")


def _obstacle_in(error: RequestFailed | NotReady) -> str:
    if isinstance(error, NotReady):
        return str(error)
    return notices.TOKEN_REFUSED if error.status in _BAD_TOKEN else notices.GATEWAY_AWAY


def _answer_to(halt: Halt) -> str:
    sentences = [notices.halted(halt.agent) if halt.agent else notices.ALL_HALTED]
    sentences.append(notices.PROCESSES_ENDED if halt.ended_some else notices.PROCESSES_UNKNOWN)
    if halt.ended_some and not halt.ended_all:
        sentences.append(notices.OTHERS_UNKNOWN)
    if halt.is_in_doubt:
        sentences.append(notices.IN_DOUBT)
    return " ".join([*sentences, notices.HOW_TO_RESUME])
