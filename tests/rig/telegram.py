"""A stand-in for Telegram's Bot API, enough for our bridge and for the harnesses that are bots themselves."""

import itertools
import json
import threading
import time
from urllib.parse import parse_qsl

from tests.rig import Upstream, eventually

OPERATOR, STRANGER = 4711, 900
BOT_TOKEN = "123456:the-bots-secret-00000000000000000000"

_FIXED = {
    "getMe": {"id": 123456, "is_bot": True, "first_name": "Anchor", "username": "Anchor_Bot"},
    "getMyCommands": [],
    "getWebhookInfo": {"url": "", "has_custom_certificate": False, "pending_update_count": 0},
}


class BotApi(Upstream):
    """An update is repeated until a higher offset confirms it, and comes in a batch of at most `limit`."""

    def __init__(self):
        super().__init__()
        self.waiting, self.sent, self.edited = [], [], []
        self.refusals = {"getUpdates": [], "sendMessage": []}  # each (status, more) answers one request
        self.next_id = 5000
        self.is_polled = False  # A bot may drop the updates that were waiting when it started.
        self.answers = self
        self._news = threading.Condition()
        self._sent_ids = itertools.count(900_000)

    def say(self, text, sender=OPERATOR, chat="private", **more):
        with self._news:
            place = {"id": sender if chat == "private" else -100, "type": chat}
            person = {"id": sender, "is_bot": False, "first_name": f"Person {sender}"}
            message = {"message_id": self.next_id, "date": int(time.time()), "from": person}
            if text and text.startswith("/"):
                message["entities"] = [{"type": "bot_command", "offset": 0, "length": len(text.split()[0])}]
            return self.post(message | {"chat": place, "text": text} | more)

    def post(self, message, kind="message"):
        with self._news:
            self.waiting.append({"update_id": self.next_id, kind: message})
            self.next_id += 1
            self._news.notify_all()
        return message

    def settle(self):
        eventually(lambda: not self.waiting)

    def texts_to(self, chat):
        """Every text that has been on that chat's screen, edits included."""
        return [each.get("text", "") for each in self.sent + self.edited if str(each["chat_id"]) == str(chat)]

    def answers_to(self, message):
        replies = (each for each in self.sent if "reply_parameters" in each)
        return [
            each["text"]
            for each in replies
            if each["reply_parameters"]["message_id"] == message["message_id"]
        ]

    def answer(self, message, having=""):
        return eventually(lambda: [text for text in self.answers_to(message) if having in text], 60)[0]

    def get(self, path, _default):
        """What `Upstream` asks of `answers`."""
        bot, _, method = path.rpartition("/")
        if bot != f"/bot{BOT_TOKEN}":
            return lambda request: request.reply({"ok": False, "error_code": 404}, 404)
        return lambda request: self._answer(request, method)

    def _answer(self, request, method):
        is_form = "urlencoded" in request.headers.get("content-type", "")
        body = dict(parse_qsl(request.body.decode())) if is_form else json.loads(request.body or "{}")
        if self.refusals.get(method):
            status, more = self.refusals[method].pop(0)
            refusal = {"ok": False, "error_code": status, "description": f"Refused {request.path}", **more}
            return request.reply(refusal, status)
        result = _FIXED.get(method, True)
        if method == "getUpdates":
            result = self._updates(int(body.get("offset", 0)), int(body.get("limit", 100)))
        elif method.startswith(("send", "edit")) and method != "sendChatAction":
            (self.sent if method.startswith("send") else self.edited).append(body | {"at": time.monotonic()})
            result = {"message_id": int(body.get("message_id") or next(self._sent_ids))}
            result |= {"date": int(time.time()), "text": body.get("text", "")}
            result["chat"] = {"id": int(body["chat_id"]), "type": "private"}
        request.reply({"ok": True, "result": result})

    def _updates(self, offset, limit):
        with self._news:
            self.is_polled = True
            self.waiting = [each for each in self.waiting if each["update_id"] >= offset]
            return self._news.wait_for(lambda: self.waiting[:limit], 0.5)
