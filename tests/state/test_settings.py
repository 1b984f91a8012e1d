import pytest

from gateway.base.document import DocumentError
from gateway.base.home import Home
from gateway.state.settings import load_settings

EVERY_KIND = """\
wait: 1.5m   # 承認を待つ時間
upstreams:
  メール:
    url: http://127.0.0.1:9001
    headers: {Authorization: "Bearer ${MAIL_TOKEN}", X-Version: 1.10, X-Beta: no}
  tracker: {mcp: {url: "https://tracker.example/mcp"}}
  files:   {mcp: {command: [npx, server, 8080]}}
channels:
  chat: {operators: [4711, 007], others: pass}
notify:
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv("MAIL_TOKEN", "from-the-environment\n")

    def load(content):
        home = Home(tmp_path)
        home.settings.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings(home)

    return load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_settings_mean_the_same_however_they_were_saved(load, encoding, newline):
    settings = load(EVERY_KIND.replace("\n", newline).encode(encoding))

    assert settings.wait == 90
    headers = {"authorization": "Bearer from-the-environment", "x-version": "1.10", "x-beta": "no"}
    assert settings.upstreams["メール"].headers == headers
    assert settings.channels["chat"].operators == ["4711", "007"]
    assert settings.secrets == {"from-the-environment"}


def test_an_empty_file_gives_the_defaults(load):
    settings = load("# nothing yet\n")
    assert (settings.wait, settings.listen.agent_port, settings.limits.body) == (20, 8470, 16 * 2**20)


def test_the_key_within_a_webhooks_url_is_a_secret_by_itself(load, monkeypatch):
    monkeypatch.setenv("CHAT_WEBHOOK", "https://hooks.chat.example/services/T01/0123456789abcdefgh")
    secrets = load("upstreams: {chat: {url: '${CHAT_WEBHOOK}'}}").secrets
    assert secrets == {"https://hooks.chat.example/services/T01/0123456789abcdefgh", "0123456789abcdefgh"}


def test_one_key_can_be_read_alone_and_has_its_default(tmp_path):
    Home(tmp_path).settings.write_text("notify: ['${NOT_SET}']")
    assert load_settings(Home(tmp_path), only="wait").wait == 20


def test_credentials_written_into_the_file_are_known_as_secrets(load):
    upstream = (
        "{url: 'https://u:pass-word@x.example/?api_key=in-query&v=2024-01', headers: {X-Key: in-header}}"
    )
    assert load(f"upstreams:\n  a: {upstream}").secrets >= {"pass-word", "in-query", "in-header"}


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("wait: 1s\nupstream:\n", ":2: upstream: unknown key; did you mean `upstreams`?"),
        ("wait: 1s\nwait: 2s\n", ":2: duplicate key `wait`, first given on line 1"),
        ("wait: 20\n", ":1: wait: `20` is not a duration; give a number and a unit"),
        ("limits:\n  body: lots\n", ":2: limits.body: `lots` is not a size"),
        ("listen:\n  agent_port: 99999\n", ":2: listen.agent_port: should be less than or equal to 65535"),
        ("upstreams:\n  a:\n    url: mail.example\n", ":3: upstreams.a.url: expected a URL that starts with"),
        ("upstreams:\n  a:\n    url: http://a:b\n", ":3: upstreams.a.url: Port could not be cast"),
        (
            "upstreams:\n  a:\n    url: ${NOT_SET}\n",
            ":3: upstreams.a.url: the environment variable NOT_SET is not set",
        ),
        ("upstreams:\n  a: {timeout: 1s}\n", ":2: upstreams.a: give either `url` or `mcp`"),
        ("upstreams:\n  a/b: {url: 'http://a'}\n", ":2: upstreams.a/b: a name is up to 64"),
        (
            "upstreams:\n  a: {url: 'http://a', pass_headers: [X_HTTP_Method_Override]}\n",
            "is never passed on",
        ),
        ("upstreams:\n  a: {url: 'http://a', headers: {X-Key: $MAIL_TOKEN}}\n", "write it as ${MAIL_TOKEN}"),
        ("upstreams:\n  a: {url: 'http://a', headers: {X-Key: '${MAIL-TOKEN}'}}\n", "is not a variable"),
        ("upstreams:\n  a: {url: 'http://a', headers: {X-Key: a, x-key: b}}\n", "`x-key` is given twice"),
        ("# 設定\nwait: 1s\n".encode("shift_jis"), ":1: this is not plain UTF-8 text"),
        ("upstreams:\n\ta: {}\n", "indent with spaces, not tabs"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, content, complaint):
    with pytest.raises(DocumentError) as raised:
        load(content)
    assert complaint in str(raised.value)
