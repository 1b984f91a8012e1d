"""An upstream's base URL: joining a request to it, and leading the links in a reply back through us."""

import re
from base64 import b64encode
from dataclasses import dataclass

from yarl import URL

from gateway.upstream.http.reply import Headers
from gateway.upstream.http.target import Target, encode_pairs

_LINK = re.compile(rb"<([^<>]*)>")


@dataclass(frozen=True)
class Base:
    url: URL  # with no user, query or trailing slash
    query: str  # sent with every call, which is how some APIs take their key
    credentials: dict[str, str]

    @classmethod
    def parse(cls, text: str) -> "Base":
        url = URL(text)
        credentials = {}
        if url.user is not None or url.password is not None:
            pair = f"{url.user or ''}:{url.password or ''}"
            credentials["authorization"] = f"Basic {b64encode(pair.encode()).decode()}"
        return cls(url.with_user(None).with_query(None), url.raw_query_string, credentials)

    @property
    def written(self) -> URL:
        """The URL as the operator gave it, less the user."""
        return self.join(Target("/", ()), bare=True)

    def join(self, target: Target, *, bare: bool) -> URL:
        """With `bare` the agent gave no path at all, and means the URL as written: a webhook, say."""
        path = self.url.raw_path if bare else self.url.raw_path.rstrip("/") + target.encoded_path
        query = "&".join(filter(None, (encode_pairs(target.query), self.query)))
        return URL.build(
            scheme=self.url.scheme,
            authority=self.url.raw_authority,
            path=path,
            query_string=query,
            encoded=True,
        )

    def fixes(self, name: str) -> bool:
        """Whether the operator's URL sets this parameter, in which case the agent may not."""
        return bool(self.query) and name in URL.build(query_string=self.query, encoded=True).query

    def lead_back(self, asked: URL, gateway: str, status: int, headers: Headers) -> Headers:
        """Links into the upstream become links to `gateway`, so that following one is a new, judged call.

        A redirect to anywhere else loses its Location: clients follow those by themselves, body and all.
        """

        def inside(link: bytes) -> bytes | None:
            within = self._within(asked, link)
            return None if within is None else (gateway + within).encode()

        led = []
        for name, value in headers:
            if name == b"link":
                value = _LINK.sub(lambda found: b"<%s>" % (inside(found[1]) or found[1]), value)
            elif name in (b"location", b"content-location"):
                if ours := inside(value):
                    value = ours
                elif name == b"location" and 300 <= status < 400:
                    name = b"anchorgate-location"
            led.append((name, value))
        return led

    def _within(self, asked: URL, link: bytes) -> str | None:
        try:
            url = asked.join(URL(link.decode()))
            if (url.scheme, url.host, url.port) != (self.url.scheme, self.url.host, self.url.port):
                return None
        except ValueError:
            return None
        root = self.url.raw_path.rstrip("/")
        if url.raw_path != root and not url.raw_path.startswith(root + "/"):
            return None
        if fixed := [name for name in url.query if self.fixes(name)]:
            url = url.without_query_params(*fixed)
        return url.raw_path_qs.removeprefix(root)
