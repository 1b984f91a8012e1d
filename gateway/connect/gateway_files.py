"""Adding to the gateway's policy and settings. Text is only inserted, so the operator's comments stay."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from urllib.parse import urlsplit

import yaml

from gateway.base.document import Document, DocumentError
from gateway.base.home import Home
from gateway.connect.plan import Plan
from gateway.harnesses.settings_files import CannotConnect
from gateway.harnesses.site import Site
from gateway.policy import load_policy

_NETWORK = "net-connect"
_NO_FOLDING = 2**30


def add_to_policy(plan: Plan, home: Home, site: Site, agent: str, workspaces: Sequence[Path]) -> None:
    """A connected harness needs a way to its model, and the policy must know where its files are."""
    change = plan.file(home.policy, home.root)
    text = change.after or ""
    policy = Document.parse(text.encode(), home.policy).data
    if "agent_home" not in policy:
        text = _set_key(text, "agent_home", str(site.agent_home))
    listed, given = policy.get("workspace") or (), [str(each.absolute()) for each in workspaces]
    for folder in given:
        if folder not in listed:
            text = add_entry(text, "workspace", folder)
    plan.needs |= {f"agent_home: {site.agent_home}", f"{{id: {_NETWORK},", *listed, *given}
    if not (listed or given):
        plan.notes.append(
            "The policy has no workspace, so file changes need approval. --workspace DIR adds one."
        )

    exception_id = f"model-of-{agent}"
    has_exception = any(each.get("id") == exception_id for each in policy.get("exceptions") or ())
    if not has_exception:
        match = {"agent": agent, **_model_address(site)}
        because = f"{site.harness.title} must reach its model."
        text = add_entry(
            text, "exceptions", {"id": exception_id, "waives": _NETWORK, "match": match, "because": because}
        )
    if text != change.after and _load_error(home, text):
        if not has_exception:  # perhaps no shipped policy is included, so there is nothing to waive yet
            text = add_entry(text, "actions", {"id": _NETWORK, "class": "outbound", "match": {"tool": "net"}})
        if error := _load_error(home, text):
            raise CannotConnect(f"The policy would not load with the new entries:\n{error}")
    change.after = text


def policy_workspaces(home: Home) -> list[Path]:
    """The policy's workspaces, each as far as it names a folder."""
    return [Path(root) for root in load_policy(home.policy).workspace.roots]


def _model_address(site: Site) -> dict[str, Any]:
    if not (named := site.model_url()):
        return {"host": {"in": list(site.model_hosts)}, "port": 443}
    try:
        url = urlsplit(str(named))
        if url.hostname:
            return {"host": {"in": [url.hostname]}, "port": url.port or (80 if url.scheme == "http" else 443)}
    except ValueError:
        pass
    raise CannotConnect(
        f"The model's address, in {site.model_variable} or {site.user_settings}, is not a URL."
    )


def _load_error(home: Home, text: str) -> DocumentError | None:
    """The draft is tried beside the real file, where its includes are."""
    with NamedTemporaryFile(dir=home.root, prefix=".policy.", suffix=".yaml") as draft:
        draft.write(text.encode())
        draft.flush()
        try:
            load_policy(Path(draft.name))
        except DocumentError as error:
            return error
    return None


def _set_key(text: str, key: str, value: Any) -> str:
    """Append a top-level key that the text lacks."""
    line = f"{key}: {_flow(value)}"
    _block_root(text.removeprefix("\ufeff"), f"Add this line yourself:\n  {line}")
    return _like(text, f"{_ended(text)}{line}\n")


def add_entry(text: str, key: str, entry: Any, name: str | None = None) -> str:
    """Add to the list under the top-level `key`; with `name`, to the table there."""
    body = text.removeprefix("\ufeff")
    bom = text.removesuffix(body)
    item = _flow(entry) if name is None else f"{_flow(name)}: {_flow(entry)}"
    line = item if name else f"- {item}"
    root = _block_root(body, f"Add this under `{key}` yourself:\n  {line}")
    found = next((pair for pair in (root.value if root else ()) if pair[0].value == key), None)
    if found is None:
        return _like(text, f"{_ended(text)}{key}:\n  {line}\n")
    heading, value = found
    if isinstance(value, yaml.CollectionNode) and value.flow_style:
        at = value.start_mark.index + 1
        return bom + body[:at] + item + (", " if value.value else "") + body[at:]
    indent = 2
    if isinstance(value, yaml.CollectionNode):
        indent = value.start_mark.column
    else:  # left empty, or written as `null`
        body = body[: value.start_mark.index] + body[value.end_mark.index :]
    body = _ended(body)
    at = body.index("\n", heading.end_mark.index) + 1
    return _like(text, f"{bom}{body[:at]}{' ' * indent}{line}\n{body[at:]}")


def _block_root(body: str, advice: str) -> yaml.MappingNode | None:
    root = yaml.compose(body)
    if root is None or (isinstance(root, yaml.MappingNode) and not root.flow_style):
        return root
    raise CannotConnect(f"The file is not in YAML's block style. {advice}")


def _flow(value: Any) -> str:
    return yaml.safe_dump(
        [value], default_flow_style=True, width=_NO_FOLDING, allow_unicode=True, sort_keys=False
    ).strip()[1:-1]


def _ended(text: str) -> str:
    return text if not text or text.endswith("\n") else text + "\n"


def _like(original: str, text: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", "\r\n") if "\r\n" in original else text
