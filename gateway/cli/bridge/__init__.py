"""`anchorgate bridge`: carries a messenger's messages to an agent, as a client of the gateway.

| Module | Its job |
| --- | --- |
| `relay` | Decides what happens to each message |
| `backlog` | Keeps what is unfinished through a crash |
| `telegram`, `gateway_api`, `errors` | Speak to the two servers |
| `delivery`, `command`, `tmux` | Give a text to the agent |
| `notifier`, `notices` | Tell the operators what happened |
| `tokens` | Keeps the bridge's tokens from the agent |
"""

from typing import Annotated

import typer

from gateway.base import units
from gateway.base.console import log_to_console
from gateway.base.home import Home
from gateway.cli.common import HomeOption, fail, failing_on
from gateway.cli.remote import UrlOption, agent_url

app = typer.Typer(help="Carry a messenger's messages to an agent.", no_args_is_help=True)


@app.command(context_settings={"allow_interspersed_args": False})
def telegram(
    command: Annotated[
        list[str],
        typer.Argument(
            metavar="-- COMMAND...",
            help="Runs once for each message, and reads it on standard input. With --tmux, what runs there.",
        ),
    ],
    agent: Annotated[
        str | None, typer.Option(help="The agent that gets the messages. Without it, /stop halts all agents.")
    ] = None,
    timeout: Annotated[
        str, typer.Option(metavar="DURATION", help="The longest turn. 0s is no limit.")
    ] = "1h",
    tmux: Annotated[
        str | None, typer.Option(metavar="SESSION", help="Paste each message into this tmux session.")
    ] = None,
    tmux_socket: Annotated[
        str | None, typer.Option(metavar="NAME", help="The name or the path of that tmux server's socket.")
    ] = None,
    gateway: Annotated[str | None, typer.Option(help="The agent URL, if not this home's.")] = None,
    bot_api: Annotated[str, typer.Option("--telegram", help="The Bot API.")] = "https://api.telegram.org",
    home: HomeOption = None,
    url: UrlOption = None,
) -> None:
    """Bring a Telegram bot's private messages to an agent, and halt it on /stop.

    It reads TELEGRAM_BOT_TOKEN, ANCHORGATE_CHANNEL_TOKEN and, for /stop, ANCHORGATE_STOP_TOKEN.
    """
    from gateway.cli.bridge.tokens import take_tokens

    with failing_on(ValueError, code=2):
        tokens = take_tokens()  # This comes before the slow imports, during which they could be read.
        seconds = units.seconds(timeout)

    import httpx

    from gateway.cli.bridge.backlog import open_backlog
    from gateway.cli.bridge.command import Command
    from gateway.cli.bridge.gateway_api import Channel, StopSwitch
    from gateway.cli.bridge.relay import Relay
    from gateway.cli.bridge.telegram import Bot
    from gateway.cli.bridge.tmux import TmuxSession

    for flag, address in {"--gateway": gateway, "--telegram": bot_api, "--url": url}.items():
        with failing_on(httpx.InvalidURL, code=2, prefix=f"{flag}: "):
            scheme = "http" if address is None else httpx.URL(address).scheme
        if scheme not in ("http", "https"):
            fail(f"{flag} starts with http:// or https://.", 2)
    if tokens.stop and gateway and not url:
        fail("With --gateway, /stop needs that gateway's operator URL too: give --url.", 2)
    if tmux_socket and not tmux:
        fail("--tmux-socket goes with --tmux.", 2)
    with failing_on(ValueError, code=2):
        delivery = TmuxSession(tmux, tmux_socket, command) if tmux else Command(command, seconds)

    at, bot = Home.at(home), Bot(bot_api, tokens.bot)
    channel = Channel(agent_url(gateway, at), tokens.channel, agent)
    switch = StopSwitch(at, url, tokens.stop, agent) if tokens.stop else None
    log_to_console()
    with open_backlog(at.bridges / f"telegram-{bot.id}") as backlog:
        Relay(bot, channel, switch, delivery, backlog).run()
