"""`anchorgate demo`: a real gateway process, two pretend services, and a scripted agent and operator."""

from gateway.cli.common import JsonOption, failing_on, print_result


def demo(as_json: JsonOption = False) -> None:
    """Watch a throw-away gateway allow, deny, hold and stop calls. It touches nothing of yours."""
    from gateway.cli.demo.setup import DemoFailed
    from gateway.cli.demo.tour import tour

    with failing_on(DemoFailed, prefix="The demo did not go as it should: "):
        print_result(as_json, {"scenes": tour(quiet=as_json)})
