import asyncio

from gateway.doors.model import pacing


def test_only_a_long_run_of_refusals_is_slowed_and_only_for_that_agent(monkeypatch):
    pauses, paced = [], pacing.Pacing()

    async def sleep(seconds):
        pauses.append(seconds)

    async def ask():
        for _ in range(pacing.AT_ONCE + 2):
            await paced.declined("spinning")
        await paced.declined("another")
        paced.answered("spinning")
        await paced.declined("spinning")

    monkeypatch.setattr(asyncio, "sleep", sleep)
    asyncio.run(ask())
    assert pauses == [1, 1]
