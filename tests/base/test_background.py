import threading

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


def test_a_ticker_outlives_a_failure_and_ends_when_it_is_closed():
    runs, thrice = [], threading.Event()

    def work():
        runs.append(threading.current_thread())
        if len(runs) == 3:
            thrice.set()
        raise ValueError

    ticker = background.Ticker("test", 0.001, work)
    assert thrice.wait(30)
    ticker.close()
    assert not runs[0].is_alive()
