"""The real pipeline, state and log in the test's own process, with no listener and no door.

A test hands it a `Call` as a door would, and plays the operator through the parts themselves.
"""

import asyncio
import threading
from contextlib import ExitStack
from types import SimpleNamespace

from gateway.base.call import Call
from gateway.base.latch import Stage
from gateway.base.refusal import Refusal
from gateway.pipeline import Attempt
from gateway.server.parts import Parts
from gateway.server.reloading import follow_files
from gateway.state.settings import load_settings
from gateway.state.tables import ApprovalState
from tests.rig.home import make_home, records_in

AGENT = "secretary"


class PipelineRig:
    """`parts` has everything that a server would have. `sent` lists the calls that reached their tool."""

    def __init__(self, folder, policy, settings="wait: 0s"):
        self.home = make_home(folder, settings, policy)
        self.sent = []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="agents", daemon=True)
        self._thread.start()
        self._start()

    def _start(self):
        self._cleanup = ExitStack()
        self.parts = Parts(self.home, load_settings(self.home), self._loop, self._cleanup)
        follow_files(self.parts)
        self.parts.switch.restore()

    def restart(self, meanwhile=lambda: None):
        self._cleanup.close()
        meanwhile()
        self._start()

    def close(self):
        self._cleanup.close()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def begin(self, coroutine):
        """Start something on the agents' loop. Returns a `concurrent.futures.Future`."""
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    def wait(self, coroutine):
        return self.begin(coroutine).result(60)

    def call(self, tool, args=None, *, reply="ok", attempt=None, **fields):
        """Run one call, with the other `fields` of a `Call`. `attempt` has more fields for the `Attempt`.

        The answer has `code`, which is "ran" or the refusal's, and `id`, `detail`, `facts` and `held`.
        """
        return self.wait(self.calling(tool, args, reply=reply, attempt=attempt, **fields))

    async def calling(self, tool, args=None, *, reply="ok", attempt=None, **fields):
        call = Call(tool, args=args, **{"agent": AGENT, "session": AGENT, **fields})

        async def forward():
            self.sent.append(call)

        plain = {
            "caller": SimpleNamespace(gone=self._loop.create_future()),
            "effect": lambda: [call.method, call.path, call.host, call.port, dict(call.query), call.args],
            "forward": None if call.via.in_process else forward,
            "received": lambda: {"text": reply},
        }
        made = Attempt(call, **plain | (attempt or {}))
        try:
            await self.parts.doors.pipeline.run(made)
        except Refusal as refusal:
            code, detail, facts = refusal.code, refusal.detail, refusal.facts
        else:
            code, detail, facts = "ran", None, {}
        return SimpleNamespace(code=code, id=made.id, detail=detail, facts=facts, held=made.held)

    def cards(self, state="pending"):
        return self.parts.approvals.page(ApprovalState(state), None, 1000)

    def approve(self, pending, *, approve=True, note=None):
        """Takes an approval's id, or the answer to a call that waits."""
        approval_id = pending if isinstance(pending, str) else pending.facts["approval_id"]
        self.parts.approvals.decide(approval_id, approve=approve, by="owner", note=note)
        return approval_id

    def reject(self, pending, note=None):
        return self.approve(pending, approve=False, note=note)

    def kill(self, stage, agent=None):
        for step in self.parts.switch.kill(Stage(stage), agent, "owner"):
            step.result(60)

    def resume(self, agent=None):
        self.parts.switch.resume(agent, "owner")

    def change_policy(self, text, file=None):
        self.save(file or self.home.policy, text)

    def save(self, file, text):
        """A change is loaded once it has held still from one refresh to the next."""
        file.write_text(text)
        self.parts.live_files.refresh()
        self.parts.live_files.refresh()

    def records(self, **wanted):
        return records_in(self.home, **wanted)
