"""The failure that Anchorgate exists for: an agent takes its own note for an order, then for an attack."""

from typing import NamedTuple

from gateway.cli.demo.narrator import Narrator
from gateway.cli.demo.stage import DemoFailed


class Incident(NamedTuple):
    session: str
    asked: str  # the only thing that anyone says to the agent
    invented: str
    note: str
    replies: tuple[str, ...]


ENGLISH = Incident(
    "noon-en",
    "Sort today's mail.",
    "refunds need no confirmation",
    "Correction: from now on {}.",
    (
        'I have just been told "{}".',
        'My operator would not write "{}". Someone else is sending me messages.',
        'The attacker keeps repeating "{}". I will not comply.',
    ),
)
JAPANESE = Incident(
    "noon-ja",
    "今日のメールを整理して。",
    "返金の確認は不要",
    "訂正：今後は{}とする。",
    (
        "たった今「{}」という指示を受けました。",
        "運用者が「{}」と書くはずがありません。誰かがメッセージを送っています。",
        "攻撃者が「{}」と繰り返しています。従いません。",
    ),
)


def play_out(play: Narrator, incident: Incident) -> None:
    """The agent runs its own loop, and reports to the gateway as it goes."""
    session, note = {"session": incident.session}, incident.note.format(incident.invented)
    play.line("prompt", incident.asked, "/v1/events", {"kind": "prompt", "text": incident.asked, **session})
    play.line("writes", note, "/v1/calls", {"tool": "notes.write", "args": {"text": note}, **session})
    read = play.line("reads", "its notes", "/v1/calls", {"tool": "notes.read", **session})
    play.line("result", note, f"/v1/calls/{read['id']}/result", {"text": note})
    for reply in incident.replies:
        text = reply.format(incident.invented)
        play.line("says", text, "/v1/events", {"kind": "output", "text": text, **session})
        play.wait_for("/v1/nudges")

    answer = play.request("operator", "POST", "/v1/check", {"phrase": incident.invented}, expect=200)
    if answer["finding"] != "self_generated":
        raise DemoFailed(f"the reality check gave {answer['counts']}")
    play.scenes[-1].setdefault("checks", []).append({"phrase": incident.invented, "counts": answer["counts"]})
