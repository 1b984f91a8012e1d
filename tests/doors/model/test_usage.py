"""Reading the providers' figures, which come in many shapes."""

import pytest

from gateway.doors.model.usage import Tally, estimated_input


def usage_of(*events, request=None):
    tally = Tally(request or {"input": "word " * 60}, None)
    tally.sending()
    for event in events:
        tally.read(event)
    return tally.usage()


def test_anthropics_cache_searches_and_hidden_iterations_are_counted():
    first = {"input_tokens": 5, "cache_creation_input_tokens": 100, "cache_read_input_tokens": 1000}
    first |= {"cache_creation": {"ephemeral_1h_input_tokens": 60}, "speed": "fast"}
    last = {"input_tokens": None, "output_tokens": 40, "server_tool_use": {"web_search_requests": 2}}
    last["iterations"] = [
        {"input_tokens": 9000, "output_tokens": 300},
        {"input_tokens": 5, "output_tokens": 40},
    ]
    started = {"type": "message_start", "message": {"model": "m", "usage": first}}
    assert usage_of(started, {"type": "message_delta", "usage": last}) == {
        "input_tokens": 10105,
        "output_tokens": 340,
        "web_searches": 2,
        "model": "m",
        "tier": {"speed": "fast"},
        "cache_read_tokens": 1000,
        "cache_write_tokens": 100,
        "cache_write_1h_tokens": 60,
    }


def test_reasoning_that_is_only_in_the_total_is_output():
    figures = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 515}
    assert usage_of({"usage": figures}) == {"input_tokens": 10, "output_tokens": 505}


@pytest.mark.parametrize(
    "figures",
    [
        None,
        "many",
        {},
        {"prompt_tokens": 0},
        {"prompt_tokens": -5},
        {"prompt_tokens": float("nan")},
        {"input_tokens": "7"},
    ],
)
def test_figures_that_say_nothing_give_way_to_an_estimate(figures):
    usage = usage_of({"choices": [{"message": {"content": "word " * 30}}], "usage": figures})
    assert (usage["estimated"], usage["input_tokens"], usage["output_tokens"] > 50) == (True, 101, True)


def test_running_figures_do_not_cover_the_text_after_them():
    running = {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 1}}
    assert usage_of(running, {"choices": [{"delta": {"content": "word " * 300}}]})["output_tokens"] > 500


def test_leaving_before_a_whole_reply_counts_what_the_provider_goes_on_to_write():
    assert usage_of(request={"stream": True})["output_tokens"] < 1000 < usage_of()["output_tokens"]


def test_an_image_is_not_estimated_as_text():
    image = {"type": "input_image", "image_url": "data:image/png;base64," + "A" * 10**6}
    assert estimated_input({"input": [image]}) < 4000 < estimated_input({"input": image["image_url"]})


def test_a_history_that_the_provider_stores_is_not_estimated_as_nothing():
    assert usage_of(request={"input": "Go on.", "previous_response_id": "resp_1"})["input_tokens"] > 50_000
