"""`anchorgate demo`: a real gateway process, two pretend services, and a scripted agent and operator."""

from gateway.cli.common import JsonOption, fail, print_json


def demo(as_json: JsonOption = False) -> None:
    """Watch a throw-away gateway allow, deny, hold and stop calls. It touches nothing of yours."""
    from gateway.cli.demo.setup import DemoFailed
    from gateway.cli.demo.tour import tour

    try:
        scenes = tour(quiet=as_json)
    except DemoFailed as error:
        fail(f"The demo did not go as it should: {error}")
    if as_json:
        print_json({"scenes": scenes})
