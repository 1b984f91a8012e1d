"""The list of commands, in the order in which `--help` shows them, and the program's entry point."""

import gc
import os
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from gateway.base.console import ExplainedError
from gateway.cli import (
    alerts,
    approvals,
    backup,
    bridge,
    budgets,
    calls,
    compaction,
    connect,
    demo,
    holds,
    in_force,
    kill,
    log,
    login,
    pins,
    policy,
    provenance,
    run,
    serve,
    service,
    token,
    tools,
    watch,
)
from gateway.cli.common import HomeOption, failing_on


class _ExplainingGroup(TyperGroup):
    """Ends any command that meets an expected failure with its message, and exit status 1."""

    def invoke(self, context: Any) -> Any:
        with failing_on(ExplainedError, OSError):
            return super().invoke(context)


app = typer.Typer(
    cls=_ExplainingGroup,
    help="A gateway that judges, records and can stop every tool call of an always-on agent.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.command()(serve.init)
app.command()(serve.serve)
app.command()(serve.reload)
app.command("open")(token.open_page)
app.command()(login.login)
app.command(context_settings={"allow_interspersed_args": False})(run.run)
app.command()(connect.connect)
app.command()(connect.doctor)
app.command("mcp-stdio")(connect.mcp_stdio)
app.command()(provenance.check)
app.command()(calls.timeline)
app.command()(watch.scan)
app.command()(watch.watch)
app.command()(watch.report)
app.command()(provenance.ingest)
app.command()(kill.kill)
app.command()(kill.resume)
app.command()(kill.warden)
app.command()(kill.firewall)
app.command()(backup.backup)
app.command()(backup.restore)
app.add_typer(bridge.app, name="bridge")
app.add_typer(service.app, name="service")
app.add_typer(approvals.app, name="approvals")
app.add_typer(calls.app, name="calls")
app.add_typer(holds.app, name="holds")
app.add_typer(alerts.app, name="alerts")
app.add_typer(pins.app, name="pins")
app.add_typer(budgets.app, name="budgets")
app.add_typer(tools.app, name="tools")
app.add_typer(alerts.notify_app, name="notify")
app.add_typer(token.app, name="token")
policy.app.command("show")(in_force.show_policy)
log.app.command("status")(in_force.log_status)
app.add_typer(policy.app, name="policy")
app.add_typer(log.app, name="log")
app.add_typer(provenance.index_app, name="index")
app.add_typer(compaction.app, name="compaction")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"anchorgate {version('anchorgate')}")
        raise typer.Exit


@app.callback()
def _options(
    home: HomeOption = None,
    env_file: Annotated[Path | None, typer.Option(help="A file of NAME=value lines to read first.")] = None,
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    if env_file:
        from gateway.state.env_file import load_env_file

        with failing_on(ValueError, code=2, prefix="--env-file: "):
            load_env_file(env_file)
    if home:  # given before the command's name, it means the same as after it
        os.environ["ANCHORGATE_HOME"] = str(home)


def main() -> None:
    gc.set_threshold(10_000)  # at the default, start-up spends a seventh of its time collecting
    app(prog_name="anchorgate")
