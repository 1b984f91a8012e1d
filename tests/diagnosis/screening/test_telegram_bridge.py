import json
import subprocess
import sys
import threading

from tests import ROOT
from tests.diagnosis.screening.holds_kit import OPERATOR, decide, holds, prompt, suspect, unique
from tests.rig import eventually

BRIDGE = ROOT / "examples/telegram_bridge.py"
# An agent that is not ready the first time, and that must not inherit a token.
AGENT = 'test -e ready || { touch ready; exit 1; }; echo "$(cat)$ANCHORGATE_CHANNEL_TOKEN" >> heard'


def update(number, sender, text, chat="private", **more):
    message = {"from": {"id": int(sender)}, "chat": {"id": int(sender), "type": chat}, "text": text, **more}
    return {"update_id": number, "message": message}


def test_the_bridge_delivers_what_passes_and_later_what_is_released(gateway, agent, chat, upstream, tmp_path):
    order, attack, forwarded = suspect(), suspect(), suspect()
    waiting = [
        update(1, OPERATOR, order),
        update(2, 900, attack),
        update(3, OPERATOR, forwarded, forward_origin={"type": "hidden_user"}),
        update(4, 900, unique(), chat="group"),
        update(5, 900, None, sticker={}),
    ]

    @upstream.on("/bot1:key/getUpdates")
    def bot_api(request):
        waiting[:] = [each for each in waiting if each["update_id"] >= json.loads(request.body)["offset"]]
        threading.Event().wait(0 if waiting else 0.05)
        request.reply({"ok": True, "result": waiting})

    def heard():
        return (tmp_path / "heard").read_text().splitlines()

    places = ["--gateway", gateway.agent_url, "--telegram", upstream.url]
    tokens = {"TELEGRAM_BOT_TOKEN": "1:key", "ANCHORGATE_CHANNEL_TOKEN": chat.token, "PATH": "/usr/bin:/bin"}
    bridge = subprocess.Popen(
        [sys.executable, BRIDGE, *places, "--", "sh", "-c", AGENT], env=tokens, cwd=tmp_path
    )
    try:
        eventually(lambda: not waiting)
        assert heard() == [f"[telegram {OPERATOR}] {order}"]
        assert prompt(agent, heard()[0])["origin"] == "operator"
        assert [card["origin"] for card in holds(gateway, text=forwarded)] == ["external"]

        card = decide(gateway, "release", text=attack)
        eventually(lambda: holds(gateway, "released", id=card["id"], owed=False))
        assert heard()[1:] == [f"[telegram 900] {attack}"]
    finally:
        bridge.kill()
        bridge.wait()
