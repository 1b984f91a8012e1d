"""An action's `content`: the fetch that it names, and what a card makes of the reply."""

import base64
import json
from email.message import EmailMessage

import pytest

from gateway.base.call import Call
from gateway.base.document import DocumentError
from gateway.pipeline.content.fetched import Fetched, content_of
from gateway.policy import load_policy
from gateway.policy.content import Content, UnclearReference
from gateway.policy.references import fetches_for


@pytest.fixture
def policy_with(tmp_path):
    def load(content):
        action = f"{{id: send, class: outbound, match: {{tool: mail}},\n    content: [{content}]}}"
        (tmp_path / "policy.yaml").write_text(f"actions:\n  - {action}\n")
        return load_policy(tmp_path / "policy.yaml")

    return load


def post(path, args=None, **more):
    return Call("mail", "http", method="POST", path=path, args=args, **more)


def test_values_fill_one_segment_or_one_parameter(policy_with):
    policy = policy_with(
        '{when: {path: "/u/{user}/send"}, get: "/u/{user}/d/{args.draft.id}?q={args.q}&v=2"}'
    )
    for path in ("/u/Me@x.jp/send", "/U/Me@x.jp/SEND/"):
        [fetch] = fetches_for(post(path, {"draft": {"id": 7}, "q": "a&b=c"}), policy)
        assert (fetch.path, fetch.query) == ("/u/Me@x.jp/d/7", (("q", "a&b=c"), ("v", "2")))
    assert fetches_for(post("/u/me/reply"), policy) == []


@pytest.mark.parametrize(
    "call",
    [
        *(
            post("/send", {"id": id})
            for id in ("..", "a/b", "a?b", "a#b", "a%2Fb", "a;b", "a b", "$value", "")
        ),
        *(post("/send", {"id": id}) for id in (None, True, 1.5, {"a": 1}, ["a", "b"], "a" * 2000)),
        post("/send", {"id": "a", "ID": "b"}),
        post("/send", {"ID": "a"}),
        post("/send", {}, query={"id": ("a",)}),
        post("/send", query={"id": ("a",)}, opaque_body=True),
        post("/;x/drafts/7/send"),
    ],
)
def test_a_call_that_does_not_name_its_content_plainly_has_no_fetch(policy_with, call):
    policy = policy_with(
        '{when: {path: /send}, get: "/d/{args.id}"}, {when: {path: "/drafts/{id}/send"}, get: "/d/{id}"}'
    )
    with pytest.raises(UnclearReference):
        fetches_for(call, policy)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{}", "give either `get`"),
        ("{get: 'https://example.com/d'}", "starts with /"),
        ("{get: '/d/{id}'}", "`{id}` is neither"),
        ("{tool: '{args.tool}'}", "a fixed name"),
        ("{when: {path: '/**/{id}'}, get: '/d/{id}'}", "cannot follow `**`"),
        ("{when: {path: '/d{id}'}, get: /d}", "a whole segment"),
        ("{when: {pth: /d}, get: /d}", "did you mean `path`"),
        ("{get: /d, ignore_lines: '('}", "ignore_lines"),
    ],
)
def test_a_mistake_is_refused_with_its_line(policy_with, content, cause):
    with pytest.raises(DocumentError) as error:
        policy_with(content)
    [problem] = error.value.problems
    assert (problem.line, cause in problem.cause) == (3, True), problem


def look(reply, **entry):
    content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
    return content_of("GET /d", Fetched(content), Content(get="/d", **entry))


def look_at_mail(mail):
    content = mail if isinstance(mail, bytes) else mail.as_bytes()
    [item] = look({"raw": base64.urlsafe_b64encode(content).decode().rstrip("=")}, mail="raw").items
    return item


def test_all_of_a_reply_is_bound_but_what_is_ignored():
    def digest(**changes):
        reply = {"@odata.etag": 1, "lines": [{"sum": 5, "seen": 1}], "to": "a"} | changes
        return look(reply, ignore=["@odata.etag", "lines.seen"]).digest

    assert digest(**{"@odata.etag": 2}) == digest(lines=[{"seen": 2, "sum": 5}]) == digest()
    assert len({digest(), digest(to="b"), digest(bcc="c"), digest(lines=[{"sum": 6}])}) == 4


def test_what_is_too_long_to_show_is_still_bound():
    first, second = (look({"to": "a", "file": "x" * 70_000 + end}) for end in "12")
    assert [(item.extent, item.fields) for item in first.items] == [("partly", {"to": "a"})]
    assert first.digest != second.digest
    assert look(b"%PDF\0").items[0].extent == "digest"


def test_a_mail_shows_every_recipient_and_every_body():
    mail = EmailMessage()
    mail["Subject"], mail["Bcc"], mail["To"] = "見積書", "b@example.net", "山田 <a@example.com>"
    mail.set_content("よろしく\n", charset="iso-2022-jp")
    mail.add_alternative("<p>Something else</p>", subtype="html")
    mail.add_attachment(b"%PDF", "application", "pdf", filename="見積.pdf")
    inner = EmailMessage()
    inner.set_content("Forwarded")
    mail.add_attachment(inner)

    item = look_at_mail(b"BCC: c@example.net\n" + mail.as_bytes())
    assert list(item.headers.items()) == [
        ("To", "山田 <a@example.com>"),
        ("Bcc", ["c@example.net", "b@example.net"]),
        ("Subject", "見積書"),
    ]
    assert [(part.name, part.text) for part in item.parts[:3]] == [
        ("text/plain", "よろしく\n"),
        ("text/html", "<p>Something else</p>\n"),
        ("見積.pdf (application/pdf)", None),
    ]
    assert (item.parts[3].name, "Forwarded" in item.parts[3].text) == ("message/rfc822", True)


@pytest.mark.parametrize(
    "mail",
    [
        b"To: \xff\xfe@x\nSubject: =?nonsense?q?=FF?=\nContent-Type: text/plain; charset=rot13\n\n\xff",
        b"Subject: =?utf-7?q?+2AA-?=\nContent-Type: text/plain; charset=unicode_escape\n\n\\ud800",
        b"Content-Type: multipart/mixed\n\nno boundary",
        b"Content-Type: text/\xff; name*=nonsense''%FF\n\nx",
    ],
)
def test_a_malformed_mail_is_shown_as_far_as_it_goes(mail):
    assert json.loads(look_at_mail(mail).model_dump_json())["parts"][0]["text"]


@pytest.mark.parametrize(
    "mail",
    [b"Content-Type: message/rfc822\n\n" * 5000, b"Content-Type: a/b" + b';"' * 20_000, b"\r" * 500_000],
    ids=["nested", "long header", "many lines"],
)
def test_a_mail_that_would_be_costly_to_take_apart_still_shows_its_recipients(mail):
    item = look_at_mail(b"To: a@example.com\n" + mail)
    assert (item.headers["To"], [part.name for part in item.parts]) == ("a@example.com", ["message/rfc822"])
