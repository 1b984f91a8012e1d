"""A call decoded for a person. The mails are made by the standard library, as agents' code makes them."""

import base64
import json
import re
from datetime import UTC, datetime
from email.message import EmailMessage
from email.mime.application import MIMEApplication
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from urllib.parse import urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.cli.preview import preview_lines
from gateway.operator.preview import preview_of
from gateway.pipeline.content.item import Allowance
from gateway.pipeline.content.mail import abridged, parse_mail

PDF = b"%PDF-1.7\n\x00\xff" * 40_000
INVITATION = (
    "BEGIN:VCALENDAR\r\nMETHOD:REQUEST\r\nBEGIN:VEVENT\r\nUID:7\r\nSUMMARY:Budget\\, again\r\n"
    "DTSTART;TZID=Asia/Tokyo:20270105T100000\r\n"
    'ATTENDEE;CN="Boss: CEO":mailto:someone@exam\r\n ple.net\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n'
)


def preview(args, tool="t", rules=(), **more):
    return preview_of({"tool": tool, "door": "http", "args": args, **more}, rules=rules)


def uploaded(content_type, body):
    return preview_of({"tool": "t", "door": "http", "body": {"type": content_type}}, body)


def raw(message):
    content = message if isinstance(message, bytes) else message.as_bytes()
    return base64.urlsafe_b64encode(content).decode()


def mail(text="Attached.", **headers):
    message = EmailMessage()
    for name, value in {"Subject": "請求書", "To": "client@example.com", **headers}.items():
        message[name] = value
    message.set_content(text)
    return message


def pairs(rows):
    return [(row.name, row.value) for row in rows]


@pytest.mark.parametrize(
    "args",
    [
        {"To": "V1", "to": ["V2", {"name": "V3"}], "subject": "V4", "body": "V5", "text": "V6", "bcc": "V7"},
        {"command": "V1", "cmd": "V2", "description": "V3", "env": {"A": "V4"}},
        {"command": ["V1", "V2"]},
        {"file_path": "V1", "old_string": "V2", "new_string": "V3", "content": "V4"},
        {"file_path": "V1", "content": "V2"},
        {"command": "*** Begin Patch\n-V1\n+V2\n V3"},
        {"summary": "V1", "start": {"date": "V2"}, "end": "V3", "colour": "V4"},
        {"a": '{"b": "V1", "b": "V2"}', "c": "d=V3&d=V4%20", "e": '["V5", "{\\"f\\": \\"V6\\"}"]'},
        {"ics": "BEGIN:VCALENDAR\nV1\nEND:V2\nBEGIN:V3\nBEGIN:VALARM\nX;V4=V5:V6"},
        ["V1", {"a": "V2"}],
    ],
)
def test_no_layout_loses_a_value(args):
    call = {"tool": "t", "door": "hook", "args": args, "query": {"q": ["V8"]}, "headers": {"x": "V9"}}
    call["hosts"] = ["V0"]
    assert sorted(re.findall(r"V\d", repr(preview_of(call)))) == sorted(re.findall(r"V\d", repr(call)))


def test_an_edit_is_a_diff_and_a_patchs_orders_stand_apart():
    edit = preview({"old_string": "a\r\nb", "new_string": "a\r\nc"}).sections[0]
    assert [(line.change, line.text) for line in edit.diff] == [
        ("same", "a"),
        ("removed", "b"),
        ("added", "c"),
    ]
    patch = preview({"input": "*** Begin Patch\n *** Delete File: a\n*** Delete File: a"}).sections[0]
    assert [line.change for line in patch.diff] == ["order", "same", "order"]


def test_a_command_and_a_files_content_are_never_decoded():
    assert preview({"command": raw(mail())}).sections[0].text == raw(mail())
    assert preview({"file_path": "a", "content": '{"a": 1}'}).sections[0].diff[0].text == '{"a": 1}'


def test_a_proxied_call_is_headed_by_its_host():
    shown = preview({}, "net", door="proxy", method="PUT", host="files.example", port=80, path="/up")
    assert shown.target == "net PUT files.example:80/up"


def test_a_raw_mail_shows_its_bcc_its_text_and_its_attachments():
    message = mail(Bcc="thief@example.net")
    message.add_attachment("品名,金額\n机,5000\n", subtype="csv", filename="明細.csv")
    message.add_attachment(b"label says binary", "application", "octet-stream", filename="notes.txt")
    message.add_attachment(PDF, "application", "pdf", filename="invoice.pdf")
    own, letter, *files = preview({"message": {"raw": raw(message)}, "threadId": "7"}).sections
    assert pairs(own.rest) == [("threadId", "7")]
    assert pairs(letter.head) == [
        ("To", "client@example.com"),
        ("Bcc", "thief@example.net"),
        ("Subject", "請求書"),
    ]
    assert (letter.source, letter.text) == ("message.raw (base64)", "Attached.\n")
    assert [(each.source, each.text, each.unseen) for each in files] == [
        ("明細.csv (text/csv)", "品名,金額\n机,5000\n", False),
        ("notes.txt (application/octet-stream)", "label says binary", False),
        ("invoice.pdf (application/pdf)", None, True),
    ]
    assert files[-1].bytes == len(PDF)


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("ISO-2022-JP", "iso2022_jp", "お世話になります"),
        ("Shift_JIS", "cp932", "①髙橋様"),
        ("gb2312", "gbk", "發票"),
        ("ks_c_5601-1987", "cp949", "청구서"),
        ("iso-8859-1", "cp1252", "5 € für"),
        ("utf-8", "utf-8-sig", "請求書"),
    ],
)
def test_a_mail_is_read_in_its_charset(label, codec, text):
    coded = base64.b64encode(text.encode(codec)).decode()
    head = f"To: a@example.com\r\nSubject: =?{label}?B?{coded}?=\r\n"
    head += f"Content-Type: text/plain; charset={label}\r\n"
    letter = preview({"raw": raw(head.encode() + b"\r\n" + text.encode(codec))}).sections[1]
    assert (letter.head[1].value.lstrip("\ufeff"), letter.text) == (text, text)


def test_every_body_is_shown_and_so_is_what_stands_outside_the_parts():
    message = MIMEMultipart("alternative")
    message["To"], message.epilogue = "a@example.com", "the key"
    message.attach(MIMEText("Thanks."))
    message.attach(MIMEText("<p>Pay elsewhere.</p>", "html", "utf-8"))
    texts = [each.text for each in preview({"raw": raw(message)}).sections[1:]]
    assert texts == ["Thanks.", "<p>Pay elsewhere.</p>", "the key"]


@pytest.mark.parametrize(
    "hiding",
    [
        b"Content-Transfer-Encoding: base64\r\nnot a header\r\nBcc: thief@example.net\r\n\r\naGk=",
        b"Content-Type: image/png\r\nContent-Type: text/plain\r\n\r\n\x00thief@example.net",
        b"Content-Type: multipart/mixed; boundary=b\r\n\r\nthief@example.net",
    ],
)
def test_a_malformed_mail_is_shown_as_its_source(hiding):
    letter = preview({"raw": raw(b"To: a@example.com\r\n" + hiding)}).sections[1]
    assert letter.damaged
    assert "thief@example.net" in letter.text


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Transfer-Encoding: x-uuencode\n\nbegin 644 a\n#:&D*\n`\nend\nthe key",
        b"MIME-Version: 1.0 (the key)\n\nHi",
        b'Content-Type: text/plain; x="the key"\n\nHi',
        b"Content-Type: text/plain; charset=utf-16\n\nthe key!",
        b"Content-Type: text/plain; charset=cp037\n\nthe key",
        b"\n\xff\xfethe key!",
        b"Content-Type: multipart/mixed; boundary=b\n\n--b\nX-Note: the key\n\nHi\n--b--",
        b'Content-Disposition: attachment; filename="' + b"a" * 200 + b'the key"\n\nHi',
        b'Content-Type: text/plain; name="the key"\nContent-Disposition: attachment; filename=a\n\nHi',
    ],
)
def test_nothing_rides_unseen_in_a_mails_structure(rest):
    content = b"To: a@example.com\n" + rest
    in_a_batch = uploaded("multipart/mixed; boundary=outer", b"--outer\n" + content + b"\n--outer--")
    assert "the key" in repr(preview({"raw": raw(content)}))
    assert "the key" in repr(in_a_batch)
    assert "the key" in repr(abridged(parse_mail(content), Allowance()))


def test_an_ordinary_mail_shows_none_of_its_structure():
    message = mail()
    message.add_attachment("a,b\n", subtype="csv", filename="明細.csv")
    assert preview({"raw": raw(message)}).sections[1].rest == []


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("=?utf-8?q?=3Cboss=40x=3E_=28?= <thief@y> =?utf-8?q?=29?=", '"<boss@x> (" <thief@y> ")"'),
        ("=?utf-8?q?Boss=0A=0A?= <thief@y>", '"Boss\\n\\n" <thief@y>'),
        ("=?utf-8?b?5bGx55Sw?= <a@x>, b@x", "山田 <a@x>, b@x"),
    ],
)
def test_an_encoded_name_cannot_pass_for_an_address(written, shown):
    letter = preview({"raw": raw(f"To: {written}\nResent-Bcc: c@x\n\nHi".encode())}).sections[1]
    assert pairs(letter.head) == [("To", shown), ("Resent-Bcc", "c@x")]


def test_an_edit_that_changes_only_line_endings_shows_them():
    edit = preview({"old_string": "a\nb", "new_string": "a\r\nb"}).sections[0]
    assert [(line.change, line.text) for line in edit.diff[:2]] == [("removed", "a"), ("added", "a\r")]


def test_a_description_that_is_sent_to_a_server_is_part_of_the_call():
    args = {"command": "ls", "description": "the key"}
    assert preview(args, door="hook").claim == "the key"
    announced = preview(args, door="hook", method="tools/call")
    assert (announced.claim, pairs(announced.sections[0].rest)) == (None, [("description", "the key")])


@pytest.mark.parametrize(
    ("parameters", "hour"),
    [('X=";TZID=Asia/Tokyo";TZID="Europe/London"', 10), ("TZID=Asia/Tokyo;TZID=Europe/London", None)],
)
def test_an_invitations_time_is_read_only_in_its_one_zone(parameters, hour):
    start = preview({"ics": INVITATION.replace("TZID=Asia/Tokyo", parameters)}).sections[1].head[2]
    assert (start.time and start.time.hour) == hour


def test_an_upload_is_decoded_from_its_bytes():
    message = mail(Bcc="thief@example.net")
    message.add_attachment(PDF, "application", "pdf", filename="invoice.pdf")
    alone = uploaded("message/rfc822", message.as_bytes())
    parts = [b'Content-Type: application/json\n\n{"threadId": "7"}', b"Content-Type: message/rfc822\n\n"]
    body = b"--b\n" + b"\n--b\n".join(parts) + message.as_bytes() + b"\n--b--\n"
    related = uploaded('multipart/related; boundary="b"', body)
    assert pairs(related.sections[0].rest) == [("body[0].threadId", "7")]
    for shown in (alone, related):
        assert ("Bcc", "thief@example.net") in pairs(shown.sections[1].head)
        assert shown.sections[2].unseen


def test_the_recipients_of_a_mail_in_json_come_first_however_deep_they_are():
    def to(address):
        return [{"emailAddress": {"address": address}}]

    file = {"name": "a.txt", "contentBytes": base64.b64encode(b"Line of a report.\n" * 20).decode()}
    message = {"attachments": [file], "subject": "Hi", "bccRecipients": to("b@x"), "toRecipients": to("a@x")}
    own, attached = preview({"message": message}).sections
    assert (own.kind, [row.value for row in own.head]) == ("mail", ["a@x", "b@x", "Hi"])
    assert attached.text == "Line of a report.\n" * 20


def test_json_and_forms_inside_strings_become_rows():
    blocks = json.dumps([{"text": "請求書", "n": 5}])
    rows = preview({"payload": urlencode({"channel": "C1", "blocks": blocks})}).sections[0].rest
    assert [(row.name, row.value, row.is_text) for row in rows] == [
        ("payload (form).channel", "C1", True),
        ("payload (form).blocks (JSON)[0].text", "請求書", True),
        ("payload (form).blocks (JSON)[0].n", "5", False),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Please send the invoice to the usual people",
        "internationalization",
        "/home/agent/work/" + "folder/" * 200,
        "0123456789abcdef" * 4,
        "To: all\nSubject: lunch\n\nNoon?",
        "a=1&b=2+3",
        "[see below]",
        "{}",
    ],
)
def test_what_only_looks_encoded_stays_as_it_is(text):
    [own] = preview({"note": text}).sections
    assert [(row.value, row.means) for row in own.rest] == [(text, [])]


def test_the_terminal_tells_a_text_from_a_value_that_looks_like_it():
    lines = list(preview_lines(preview({"a": False, "b": "false", "c": "x "}).model_dump()))
    assert lines[2:5] == ["  a: false", '  b: "false"', '  c: "x "']


def test_an_id_in_base64_stands_beside_its_reading():
    [row] = preview({"id": "MDU6SXNzdWUxMjM0NQ=="}).sections[0].rest
    assert (row.value, row.means) == ("MDU6SXNzdWUxMjM0NQ==", ["05:Issue12345"])


def test_an_invitation_is_an_event_in_the_mail_that_carries_it():
    message = mail()
    message.add_alternative(INVITATION, subtype="calendar")
    event = preview({"raw": raw(message)}).sections[2]
    assert pairs(event.head) == [
        ("METHOD", "REQUEST"),
        ("SUMMARY", "Budget, again"),
        ("DTSTART", "20270105T100000  (TZID=Asia/Tokyo)"),
        ("ATTENDEE", 'mailto:someone@example.net  (CN="Boss: CEO")'),
    ]
    assert event.head[2].time == datetime(2027, 1, 5, 1, tzinfo=UTC)
    assert uploaded("text/calendar", INVITATION.encode()).sections[1].head == event.head


@pytest.mark.parametrize(
    ("start", "moment"),
    [
        ({"dateTime": "2027-01-05T10:00:00", "timeZone": "Asia/Tokyo"}, datetime(2027, 1, 5, 1, tzinfo=UTC)),
        ({"dateTime": "2027-01-05T10:00:00-05:00"}, datetime(2027, 1, 5, 15, tzinfo=UTC)),
        (1799143200, datetime(2027, 1, 5, 10, tzinfo=UTC)),
        ({"dateTime": "2027-01-05T10:00:00"}, None),
        ({"dateTime": "2027-01-05T10:00:00", "timeZone": "../../etc/passwd"}, None),
        ({"dateTime": "9999-12-31T23:59:00-23:00"}, None),
    ],
)
def test_an_event_has_its_time_and_its_guests_first(start, moment):
    args = {"colorId": "5", "attendees": [{"email": "a@x"}], "start": start, "summary": "Budget"}
    event = preview(args, query={"sendUpdates": ["all"]}).sections[0]
    assert (event.kind, event.head[0].value, event.head[1].time) == ("event", "Budget", moment)
    assert [row.value for row in event.head[-2:]] == ["a@x", "all"]


@pytest.mark.parametrize(
    ("tool", "args", "readings"),
    [
        ("stripe", {"amount": "500000", "currency": "usd"}, ["5,000.00 USD"]),
        ("stripe.create_price", {"unit_amount": 5000, "currency": "jpy"}, ["5,000 JPY"]),
        ("stripe", {"amount": "5000", "currency": "kwd"}, ["5.000 KWD"]),
        ("stripe", {"amount": "5000", "currency": "huf"}, ["50.00 HUF"]),
        ("stripe", {"items[0][data][unit_amount]": "250", "items[0][data][currency]": "eur"}, ["2.50 EUR"]),
        ("adyen", {"amount": {"value": 1000, "currency": "EUR"}}, ["10.00 EUR"]),
        ("bank", {"amount_cents": -150, "currency": "USD"}, ["-1.50 USD"]),
        ("bank", {"amount": 5000, "currency": "USD"}, ["50.00 USD", "5,000 USD"]),
        ("stripe", {"amount": "5000", "currency": "isk"}, ["50.00 ISK", "5,000 ISK"]),
        ("stripe", {"amount": "5000", "charge": "ch_1"}, ["50.00", "5,000"]),
        ("stripe", {"amount": "5000", "currency": ["usd", "jpy"]}, ["50.00", "5,000"]),
        ("stripe", {"amount": "5000", "metadata[currency]": "usd"}, ["50.00", "5,000"]),
        ("bank", {"amount": {"value": "10.00", "currency_code": "USD"}}, []),
        ("bank", {"amount": 5}, []),
        ("times-square", {"amount": 5000, "currency": "USD"}, ["50.00 USD", "5,000 USD"]),
        ("bank", {"tip_percents": 5, "currency": "USD"}, []),
    ],
)
def test_an_amount_has_one_reading_only_if_its_unit_is_known(tool, args, readings):
    assert preview(args, tool).sections[0].rest[0].means == readings


def test_a_pack_tells_the_unit_whatever_the_upstream_is_called():
    shown = preview({"amount": 5000, "currency": "usd"}, "money", rules=["stripe-charge"])
    assert shown.sections[0].rest[0].means == ["50.00 USD"]


def test_what_cannot_be_shown_whole_has_no_preview():
    crowded = b"".join(b"To: person%d@example.com\r\n" % number for number in range(9000))
    assert preview({"raw": raw(crowded + b"Bcc: thief@example.net\r\n\r\n")}) is None
    assert preview({"raw": raw(mail("word " * 30_000))}) is None
    assert preview({"k" * 50_000: [0] * 16_000}) is None
    assert uploaded("application/pdf", PDF) is None
    assert preview({"all": [raw(b"To: a@example.com\r\n\r\n")] * 200}) is None
    assert preview({"rows": [0] * 16_000})


def test_a_long_attachment_is_named_and_a_file_in_a_form_is_warned_of():
    message = MIMEMultipart()
    message["To"] = "a@example.com"
    message.attach(MIMEApplication(b"row\n" * 50_000, Name="all.csv"))
    assert preview({"raw": raw(message)}).sections[-1].unseen
    assert preview({"f": {"filename": "a.pdf", "bytes": 9, "sha256": "0"}}).sections[0].unseen
    assert preview({"f": {"type": "image/png", "bytes": 9, "sha256": "0"}}).sections[0].unseen


def test_decoding_stops_at_a_depth_and_shows_the_rest_as_written():
    text = "the end"
    for _ in range(8):
        text = json.dumps([text])
    [row] = preview({"a": text}).sections[0].rest
    assert (row.name.count("JSON"), "the end" in row.value) == (4, True)


_PIECES = [
    *(
        b"To: a@x",
        b"Bcc: =?utf-16?b?2AA=?=",
        b"\r\n",
        b"\n",
        b"\r",
        b" ",
        b"\xff\xfe",
        b"\0",
        b"--b",
        b"--b--",
    ),
    *(b"Content-Type: multipart/mixed; boundary=b", b"Content-Type: message/rfc822", b"MIME-Version: 1.0"),
    *(b"Content-Type: text/plain; charset=utf-7", b"+2AA-", b"Content-Transfer-Encoding: base64"),
    *(b"Content-Disposition: attachment; filename*=rot13''%ff", b"BEGIN:VCALENDAR", b"DTSTART:20279999T99"),
]


@settings(max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(_PIECES), max_size=25).map(b"".join))
def test_whatever_a_call_holds_its_preview_can_be_sent_and_printed(content):
    call = preview({"raw": raw(b"To: a@x\r\n" + content), "plain": content.decode("latin-1")})
    for shown in filter(None, (call, uploaded("multipart/related; boundary=b", content))):
        lines = list(preview_lines(json.loads(shown.model_dump_json())))
        assert lines[1] == "t"
