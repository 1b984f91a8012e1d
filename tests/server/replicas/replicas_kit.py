from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from tests.rig import Agent, Gateway, eventually, mail, postgres
from tests.rig.wire import Wire

# Short enough to wait for, and long enough that a busy machine does not lose it.
LEASE = "3s"


class Replica(Gateway):
    """A gateway that reaches the database over a wire of its own."""

    def __init__(self, folder, name, url, upstream, wait="0s"):
        self.name, self.url = name, url
        self.wire = Wire(postgres.cluster().port)
        more = (
            f'database: "{postgres.cluster().url(urlsplit(url).path[1:], self.wire.port)}"\n'
            f"lease: {LEASE}\nwait: {wait}\nchannels: {{chat: {{others: hold}}}}\n"
            f'notify: ["{upstream.url.replace("http", "json")}/notified"]'
        )
        env = {"MAIL_KEY": mail.KEY, "ANCHORGATE_REPLICA": name}
        super().__init__(folder / name, mail.settings(upstream, more), mail.POLICY, env)

    def close(self):
        super().close()
        self.wire.close()

    def status(self):
        return self.operator.get("/v1/kill").raise_for_status().json()

    def roll(self):
        return {each["name"]: (each["answering"], each["latched"]) for each in self.status()["replicas"]}

    def wait_until_ready(self):
        anyone = self.client(self.agent_url, None)
        eventually(lambda: anyone.get("/readyz").is_success)

    def page(self, path):
        browser = self.client(self.operator_url, None)
        browser.headers["hx-request"] = "true"
        signed_in = browser.post("/sign-in", data={"token": self.operator.token})
        return browser.get(path, headers={"anchorgate-key": signed_in.headers["anchorgate-key"]}).text

    def as_agent(self, agent):
        """The same agent, calling here."""
        self._clients.append(Agent(self.agent_url, agent.token, agent.name))
        return self._clients[-1]


def start_all(*gateways):
    with ThreadPoolExecutor() as pool:
        return list(pool.map(Gateway.start, gateways))


def agent_at(*replicas):
    agent = replicas[0].agent()
    return [replica.as_agent(agent) for replica in replicas]


def send(agent, **changes):
    return agent.post("/proxy/mail/send", json=mail.MAIL | changes)


def read(agent):
    return agent.get("/proxy/mail/messages/1")


def sent(upstream):
    return [seen for seen in upstream.seen if seen.target == "/send"]
