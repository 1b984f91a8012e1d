import base64
from email.message import EmailMessage
from email.utils import make_msgid


def raw_mail(agent, invoice=b"\0\xff", account="work", **headers):
    """Ask to send a mail as Gmail takes it. Each has its own boundary and id, as an agent's retries do."""
    mail = EmailMessage()
    for name, value in {"To": "client@example.com", "Subject": "The invoice for May", **headers}.items():
        mail[name] = value
    mail["Message-ID"] = make_msgid(domain="example.com")
    mail.set_content("Dear Ms Sato, here is what we agreed on last week. Please pay it by Friday.")
    mail.add_attachment(invoice * 50_000, "application", "pdf", filename="invoice.pdf")
    raw = base64.urlsafe_b64encode(mail.as_bytes()).decode()
    return agent.post("/proxy/mail/send", json={"raw": raw}, headers={"x-account": account}).json()[
        "approval_id"
    ]
