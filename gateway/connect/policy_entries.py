"""What a connected harness needs in the policy: a way to its model, and where its files are."""

import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from urllib.parse import urlsplit

from gateway.base.document import Document, DocumentError
from gateway.base.home import Home
from gateway.connect import yaml_edit
from gateway.connect.plan import Plan, read_settings
from gateway.harnesses.harness import CLAUDE_CODE, CODEX, GEMINI
from gateway.harnesses.settings_files import CannotConnect, at
from gateway.harnesses.site import Site
from gateway.policy import load_policy

_NETWORK = "net-connect"
# The variable that names another endpoint, and the default hosts for the model and for renewing a sign-in.
_MODELS = {
    CLAUDE_CODE.name: ("ANTHROPIC_BASE_URL", ["api.anthropic.com", "platform.claude.com"]),
    CODEX.name: ("OPENAI_BASE_URL", ["api.openai.com", "chatgpt.com", "auth.openai.com"]),
    GEMINI.name: (
        "GOOGLE_GEMINI_BASE_URL",
        ["generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com", "oauth2.googleapis.com"],
    ),
}


def add(plan: Plan, home: Home, site: Site, agent: str, workspaces: Sequence[Path]) -> None:
    change = plan.file(home.policy, home.root)
    load_policy(home.policy)  # a broken policy is the operator's to mend first
    text = change.after or ""
    policy = Document.parse(text.encode(), home.policy).data
    if "agent_home" not in policy:
        text = yaml_edit.set_key(text, "agent_home", str(site.agent_home))
    listed, given = policy.get("workspace") or (), [str(each.absolute()) for each in workspaces]
    for folder in given:
        if folder not in listed:
            text = yaml_edit.add_entry(text, "workspace", folder)
    plan.needs |= {f"agent_home: {site.agent_home}", f"{{id: {_NETWORK},", *listed, *given}
    if not (listed or given):
        plan.notes.append(
            "The policy has no workspace, so file changes need approval. --workspace DIR adds one."
        )

    exception_id = f"model-of-{agent}"
    if not any(each.get("id") == exception_id for each in policy.get("exceptions") or ()):
        match = {"agent": agent, **_model_address(site)}
        because = f"{site.harness.title} must reach its model."
        text = yaml_edit.add_entry(
            text, "exceptions", {"id": exception_id, "waives": _NETWORK, "match": match, "because": because}
        )
        if _fault(home, text):  # no shipped policy is included, so there is nothing to waive yet
            text = yaml_edit.add_entry(
                text, "actions", {"id": _NETWORK, "class": "outbound", "match": {"tool": "net"}}
            )
    if fault := _fault(home, text):
        raise CannotConnect(f"The policy would not load with the new entries:\n{fault}")
    change.after = text


def workspaces(home: Home) -> list[Path]:
    """The policy's workspaces, each as far as it names a folder."""
    return [Path(root) for root in load_policy(home.policy).places.roots]


def _model_address(site: Site) -> dict[str, Any]:
    variable, hosts = _MODELS[site.harness.name]
    settings = read_settings(site.user_settings, site.agent_home)
    provider = at(settings, "model_providers", str(settings.get("model_provider")), "base_url")
    named = provider or at(settings, "env", variable) or os.environ.get(variable)
    if not named:
        return {"host": {"in": hosts}, "port": 443}
    try:
        url = urlsplit(str(named))
        if url.hostname:
            return {"host": {"in": [url.hostname]}, "port": url.port or (80 if url.scheme == "http" else 443)}
    except ValueError:
        pass
    raise CannotConnect(f"The model's address, in {variable} or {site.user_settings}, is not a URL.")


def _fault(home: Home, text: str) -> DocumentError | None:
    """Tried beside the real file, where its includes are."""
    with NamedTemporaryFile(dir=home.root, prefix=".policy.", suffix=".yaml") as draft:
        draft.write(text.encode())
        draft.flush()
        try:
            load_policy(Path(draft.name))
        except DocumentError as error:
            return error
    return None
