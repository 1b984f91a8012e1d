from gateway.base import background


def test_submitted_work_cannot_be_cancelled_before_its_thread_gets_to_run(monkeypatch):
    """The kill switch stops waiting for a slow step by cancelling, and the step must still be done."""
    waiting = []
    monkeypatch.setattr(background, "start", lambda name, *work: waiting.extend(work))
    outcome = background.submit("step", lambda: "done")
    assert not outcome.cancel()
    work, *arguments = waiting
    work(*arguments)
    assert outcome.result() == "done"
