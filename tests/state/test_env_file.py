"""`mcp.env_file`, as people save such files."""

import pytest

from gateway.base.document import DocumentError
from gateway.base.home import Home
from gateway.state.settings import load_settings

SETTINGS = "upstreams: {notes: {mcp: {command: [notes], env: {OWN: first}, env_file: notes.env}}}"


def loaded(folder, content):
    Home(folder).settings.write_text(SETTINGS)
    (folder / "notes.env").write_bytes(content)
    return load_settings(Home(folder))


def test_its_values_are_literal_and_its_credentials_are_blanked(tmp_path):
    text = '\ufeff# 設定\r\nexport A="${B} c"\r\n\r\nOWN=second\r\nNOTES_TOKEN=key-1234567890\r\n'
    settings = loaded(tmp_path, text.encode())

    assert settings.upstreams["notes"].mcp.env == {
        "A": "${B} c",
        "OWN": "first",
        "NOTES_TOKEN": "key-1234567890",
    }
    assert "key-1234567890" in settings.secrets
    assert tmp_path / "notes.env" in settings.files


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"A=1\nhunter2\n", "notes.env:2: expected NAME=value"), ("A=1".encode("utf-16"), "not UTF-8")],
)
def test_a_bad_file_is_named_and_not_quoted(tmp_path, content, cause):
    with pytest.raises(DocumentError, match=cause) as raised:
        loaded(tmp_path, content)
    assert "hunter2" not in str(raised.value)
