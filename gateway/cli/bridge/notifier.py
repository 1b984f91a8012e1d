"""Tells the operators what became of their messages. A stranger hears nothing at all."""

import logging
import time
from contextlib import suppress

from cachetools import TTLCache

from gateway.base.translation import LANGUAGES, translator_for
from gateway.cli.bridge import notices
from gateway.cli.bridge.backlog import Backlog, Message, Notice, State
from gateway.cli.bridge.errors import RequestFailed
from gateway.cli.bridge.telegram import Bot

logger = logging.getLogger(__name__)

_PATIENCE_SECONDS = 10  # after which an operator hears why a message waits
_QUIET_SECONDS = 3600  # before a notice that anyone can cause is sent again
_MOST_NOTICES = 100
_BAD_CHAT = (400, 403)  # The operator has never written to the bot, or has blocked it.


class Notifier:
    """`tell` and `announce` take the state, so that a notice is saved together with its cause."""

    def __init__(self, bot: Bot, backlog: Backlog) -> None:
        self.obstacles: dict[str, str] = {}  # why the messages at each step do not move on
        self._bot, self._backlog = bot, backlog
        self._announced: TTLCache[str, None] = TTLCache(_MOST_NOTICES, _QUIET_SECONDS)

    def tell(self, state: State, about: Message, *sentences: str) -> None:
        if state.is_from_operator(about):
            _post(state, Notice(chat=about.user, text=" ".join(sentences), reply_to=about.reply_to))

    def announce(self, state: State, text: str) -> None:
        if text not in self._announced:
            self._announced[text] = None
            for operator in state.operators or ():
                _post(state, Notice(chat=operator, text=text, reply_to=None))

    def send_next(self, wait: float) -> None:
        if waiting := self._backlog.read(self._unexplained):
            with self._backlog.changing() as state:
                for message, why in waiting:
                    message.told = why
                    self.tell(state, message, notices.WAITS, why)
        if not (notice := self._backlog.read(lambda state: next(iter(state.notices), None), wait)):
            return
        language = self._backlog.read(lambda state: state.language)
        text = translator_for(language).report(notice.text) if language in LANGUAGES else notice.text
        try:
            self._bot.send(notice.chat, f"Anchorgate: {text}", notice.reply_to)
        except RequestFailed as error:
            if error.status not in _BAD_CHAT:
                raise
            logger.warning("%s cannot be told. %s", notice.chat, error)
        with self._backlog.changing() as state, suppress(ValueError):
            state.notices.remove(notice)

    def _unexplained(self, state: State) -> list[tuple[Message, str]]:
        """Each operator's newest message, if it has waited long for a reason that they have not heard."""
        own = (each for each in state.messages if state.is_from_operator(each) and not each.is_cancelled)
        newest = {message.user: message for message in own}.values()
        overdue = (each for each in newest if time.time() >= each.arrived + _PATIENCE_SECONDS)
        reasons = ((each, self.obstacles.get(each.step)) for each in overdue)
        return [(message, why) for message, why in reasons if why and why != message.told]


def _post(state: State, notice: Notice) -> None:
    logger.info("To %s: %s", notice.chat, notice.text)
    state.notices = [*state.notices, notice][-_MOST_NOTICES:]
