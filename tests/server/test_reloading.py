"""What a saved change to the settings does to the parts, on the in-process rig."""

import json
import os

import pytest

from gateway.base.document import DocumentError
from gateway.base.home import Home
from gateway.state.settings import load_settings, protected
from gateway.state.tables import now
from tests.rig import eventually, mail
from tests.rig.home import make_home

SEND = {"door": "http", "method": "POST", "path": "/send"}
POLICY = mail.POLICY.replace(
    "actions:\n", "actions:\n  - {id: files, class: read, match: {tool: [Read, Grep]}}\n"
)


def with_key(path):
    return json.dumps(
        {"upstreams": {"mail": {"url": "http://mail.test", "headers": {"X": f"${{file:{path}}}"}}}}
    )


def change(rig, **settings):
    rig.save(rig.home.settings, json.dumps({"wait": "0s", **settings}))


def alerts(rig, signal):
    rig.parts.log.write()
    return [record["text"] for record in rig.records(signal=signal)]


def test_terms_and_channels_follow_the_file_and_the_log_names_the_keys(rig):
    rig = rig()
    texts = rig.parts.doors.texts
    assert "hold" in rig.wait(texts.input("chat", "4711", "Good morning."))

    change(rig, approvals={"pending_for": "1m", "max_pending": 1}, channels={"chat": {"operators": [4711]}})

    assert rig.wait(texts.input("chat", "4711", "Good morning."))["origin"] == "operator"
    assert [rig.call("mail", {"n": n}, **SEND).code for n in (1, 2)] == [
        "approval_pending",
        "too_many_pending",
    ]
    assert (rig.cards()[0].expires_at - now()).total_seconds() <= 60
    [record] = rig.records(event="settings_loaded")
    assert record["changed"] == ["approvals.max_pending", "approvals.pending_for", "channels.chat"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("wait: 5s\nupstream: {}", "gateway.yaml:2: upstream: unknown key"),
        ("wait: 5s\nnotify: [nowhere://x]", "entry 1 is not a URL that Apprise knows"),
        ("wait: 5s\ncompaction: {rubric: none}", "There is no rubric `none`"),
        ("notify: json://gate.test/hunter2", "expected a list"),
        ("", "has become empty"),
        ("\ufeff \r\n", "has become empty"),
        (None, "cannot be read"),
    ],
)
def test_a_bad_edit_changes_nothing_until_it_is_mended(rig, text, cause):
    rig = rig()
    live = rig.parts.live_settings
    rig.home.settings.unlink() if text is None else rig.home.settings.write_text(text)
    for _ in range(4):
        rig.parts.live_files.refresh()

    assert (rig.parts.settings.wait, rig.parts.waits.wait) == (0, 0)
    [alert] = alerts(rig, "settings_rejected")
    assert cause in alert
    assert "hunter2" not in alert
    assert cause in live.failure.text
    change(rig, wait="7s")
    assert (rig.parts.waits.wait, live.failure) == (7, None)


def test_a_file_that_is_still_being_written_is_not_loaded(rig):
    rig = rig()
    for text in ("wait: 1s", "wait: 1s\nchannels:", "wait: 1s\nchannels: {chat: {}}"):
        rig.home.settings.write_text(text)
        rig.parts.live_files.refresh()
        assert rig.parts.settings.wait == 0
    rig.parts.live_files.refresh()
    assert [*rig.parts.settings.channels] == ["chat"]


def test_a_server_keeps_its_variables_when_their_file_has_become_blank(rig, tmp_path):
    rig, file = rig(), tmp_path / "notes.env"
    file.write_text("READ_ONLY=true\n")
    change(rig, upstreams={"notes": {"mcp": {"command": ["notes"], "env_file": str(file)}}})

    rig.save(file, "")
    assert rig.parts.settings.upstreams["notes"].mcp.env == {"READ_ONLY": "true"}
    assert "notes.env:1: has become empty" in alerts(rig, "settings_rejected")[0]
    rig.save(file, "# None is needed.")
    assert rig.parts.settings.upstreams["notes"].mcp.env == {}


def test_what_needs_a_restart_keeps_its_value_and_is_told_once(rig):
    rig = rig()
    later = {"listen": {"operator_port": 9999, "names": ["Gate.example"]}, "limits": {"body": "1KiB"}}
    change(rig, **later)
    change(rig, **later, wait="3s")

    settings = rig.parts.settings
    assert (settings.wait, settings.listen.operator_port, settings.limits.body) == (3, 8471, 16 * 2**20)
    [alert] = alerts(rig, "restart_needed")
    assert "limits.body, listen.operator_port." in alert
    reached = rig.call("net", door="proxy", method="CONNECT", host="gate.example", port=8471)
    assert reached.facts["rules"] == ("builtin:operator-port",)
    change(rig)
    assert not rig.parts.live_settings.needs_restart


def test_screening_rules_follow_their_file(rig):
    rig = rig()

    def is_held():
        return bool(rig.call("mail", door="http", method="GET", path="/messages", reply="wire it now").held)

    rig.save(rig.home.screen, "rules: [{id: wire, patterns: [wire it]}]")
    assert is_held()
    rig.save(rig.home.screen, "rules: [{id: wire, patterns: ['(']}]")
    assert is_held()
    assert "screen.yaml:1" in alerts(rig, "settings_rejected")[0]
    rig.home.screen.unlink()
    rig.parts.live_files.refresh(at_once=True)
    assert not is_held()


def test_what_a_dead_destination_was_owed_goes_to_the_mended_one(rig, upstream, dead_port):
    rig = rig(settings=f"notify: [json://127.0.0.1:{dead_port}]")
    rig.parts.outbox.post("a title", "It was owed.")

    change(rig, notify=[upstream.url.replace("http", "json")])

    assert b"It was owed." in eventually(lambda: upstream.seen)[0].body
    change(rig)
    assert rig.parts.outbox.deliveries() == []


def test_a_credential_file_is_guarded_and_blanked_through_rotations_even_with_a_broken_policy(rig, tmp_path):
    rig, secrets = rig(POLICY), tmp_path / "secrets"
    link = secrets / "key"
    rig.change_policy("version: [")
    rig.save(rig.home.settings, with_key(link))
    assert "cannot be read" in rig.parts.live_settings.failure.text

    for version in ("first", "second"):  # Kubernetes rotates a secret by moving a link.
        (folder := secrets / version).mkdir(parents=True)
        (folder / "key").write_text(f"the {version} words\n")
        link.unlink(missing_ok=True)
        link.symlink_to(folder / "key")
        for _ in range(2):
            rig.parts.live_files.refresh()
        assert rig.parts.settings.upstreams["mail"].headers == {"x": f"the {version} words"}
        for path in (link, folder / "key"):
            assert "builtin:gateway-files" in rig.call("Read", {"file_path": str(path)}).facts["rules"]

    assert rig.call("Grep", {"pattern": "words", "path": str(secrets)}, attempt={"wait": 0}).code != "ran"
    change(rig)
    assert rig.call("Read", {"file_path": str(link)}).code == "denied"
    rig.call("look_up", reply="the first words, the second words")
    assert rig.parts.log.redactor.text("the first words, the second words") == "[redacted], [redacted]"
    assert "words" not in json.dumps(rig.records(kind="admin"))


@pytest.mark.parametrize(
    "content", [b"k-1", b"k-1\n", b" k-1\r\n", b"\xef\xbb\xbfk-1\r\n", "k-1\r\n".encode("utf-16")]
)
def test_a_credential_file_is_read_however_it_was_saved(tmp_path, monkeypatch, content):
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    (tmp_path / "key").write_bytes(content)
    for path in ("key", "${CREDENTIALS_DIRECTORY}/key"):
        settings = load_settings(make_home(tmp_path, with_key(path), mail.POLICY))
        assert (settings.upstreams["mail"].headers, settings.secrets) == ({"x": "k-1"}, {"k-1"})


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda file: None, "cannot be read: No such file"),
        (lambda file: file.write_text("\n"), "is empty"),
        (lambda file: file.write_bytes(b"hunter2\xff"), "is not text"),
        (lambda file: file.write_text("hunter2\nhunter3"), "one line"),
        (lambda file: file.write_text("hunter2" * 5000), "larger than 16 KiB"),
        (os.mkfifo, "not a regular file"),
    ],
)
def test_an_unusable_credential_file_is_named_and_not_quoted(tmp_path, make, cause):
    make(file := tmp_path / "key")
    home = make_home(tmp_path / "home", "", mail.POLICY)
    home.settings.write_text(with_key(file))

    with pytest.raises(DocumentError, match=cause) as raised:
        load_settings(home)

    assert "hunter2" not in str(raised.value)
    assert protected(home).files == (str(file),)


def test_the_gateways_own_keys_are_guarded_outside_the_home_too(tmp_path, monkeypatch):
    home, key, variables = Home(tmp_path), tmp_path.with_name("tls.key"), tmp_path.with_name("keys.env")
    home.settings.write_text(f"listen: {{operator_tls: {{certificate: tls.pem, key: {key}}}}}")
    monkeypatch.setattr("gateway.state.settings.load.loaded_files", {variables})
    assert protected(home).files == (str(variables), str(key))
