"""Real clients, configured by HTTP_PROXY and HTTPS_PROXY alone. Only the gateway can resolve `site.test`."""

import gzip
import io
import os
import shutil
import ssl
import subprocess
import sys
import zipfile
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests import ROOT
from tests.rig import Upstream

NODE = ROOT / ".tools/node/bin/node"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=site.test")
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("site.test")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, file = serialization.Encoding.PEM, tmp_path_factory.mktemp("tls") / "site.pem"
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(signed.public_bytes(pem) + secret)
    return file


@pytest.fixture(params=["http", "https"])
def server(request, certificate):
    server = Upstream()
    server.url = f"{request.param}://site.test:{server.server_port}"
    if request.param == "https":
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate)
        accept = server.get_request

        def get_request():
            connection, address = accept()
            return context.wrap_socket(connection, server_side=True, do_handshake_on_connect=False), address

        server.get_request = get_request
    yield server
    server.close()


@pytest.fixture
def run(proxy, agent, server, certificate, tmp_path):
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path),
        **dict.fromkeys(["http_proxy", "HTTP_PROXY", "HTTPS_PROXY"], proxy.url(agent)),
        **dict.fromkeys(
            ["CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"], str(certificate)
        ),
        "NODE_USE_ENV_PROXY": "1",
        "GIT_CONFIG_NOSYSTEM": "1",
        "PIP_CONFIG_FILE": os.devnull,
    }

    def run(*command, input=b""):
        done = subprocess.run(command, env=env, cwd=tmp_path, input=input, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    yield run
    assert not any("proxy-authorization" in seen.headers for seen in server.seen)


@needs("curl")
def test_curl(run, server):
    assert run("curl", "-fsS", f"{server.url}/a", "-d", "to=me") == b'{"ok": true}'
    assert [(seen.target, seen.body) for seen in server.seen] == [("/a", b"to=me")]


def test_httpx(run, server):
    script = f"import httpx; print(httpx.post('{server.url}/a', json=[1]).text)"
    assert run(sys.executable, "-c", script) == b'{"ok": true}\n'


@needs(NODE)
def test_node_with_fetch_and_with_its_http_modules(run, server):
    script = f"""
        const url = "{server.url}/a";
        console.log(await (await fetch(url)).text());
        (await import(url.split(":")[0])).get(url, (reply) => reply.pipe(process.stdout));
    """
    assert run(NODE, "--input-type=module", "-e", script) == b'{"ok": true}\n{"ok": true}'


def test_pip(run, server, tmp_path):
    wheel, name = io.BytesIO(), "ours-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("ours-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: ours\nVersion: 1\n")
        archive.writestr("ours-1.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    page = f'<!DOCTYPE html><a href="/{name}">{name}</a>'.encode()
    server.on("/simple/ours/")(lambda request: request.reply(page, headers={"content-type": "text/html"}))
    server.on(f"/{name}")(lambda request: request.reply(wheel.getvalue()))
    only_ours = ["--isolated", "--disable-pip-version-check", "--index-url", f"{server.url}/simple"]
    trust = ["--trusted-host", "site.test"] if server.url.startswith("http:") else []
    run(sys.executable, "-m", "pip", "download", *only_ours, *trust, "--no-cache-dir", "ours")
    assert (tmp_path / name).read_bytes() == wheel.getvalue()


@needs("git")
def test_git_clones_and_pushes(run, server):
    """With this many branches to ask for, git compresses its request."""
    commit = "commit refs/heads/b{0}\ncommitter A <a@example.com> {0} +0000\ndata 0\n\n"
    run("git", "init", "--bare", "--initial-branch=b1", "origin")
    run("git", "-C", "origin", "fast-import", input="".join(map(commit.format, range(1, 40))).encode())

    def serve(request):
        service = request.path.rpartition("git-")[2]
        command = ["git", service, "--stateless-rpc", "origin"]
        if request.command == "GET":
            line = f"# service=git-{service}\n".encode()
            kind, body = (
                "advertisement",
                b"%04x%s0000" % (len(line) + 4, line) + run(*command, "--advertise-refs"),
            )
        else:
            packed = request.headers["content-encoding"] == "gzip"
            kind, body = (
                "result",
                run(*command, input=gzip.decompress(request.body) if packed else request.body),
            )
        request.reply(body, headers={"content-type": f"application/x-git-{service}-{kind}"})

    for path in ("/r/info/refs", "/r/git-upload-pack", "/r/git-receive-pack"):
        server.on(path)(serve)
    run("git", "clone", f"{server.url}/r", "copy")
    run("git", "-C", "copy", "push", "origin", "origin/b39:refs/heads/new")
    assert len(set(run("git", "-C", "origin", "rev-parse", "new", "b39").split())) == 1
    assert max(len(seen.body) for seen in server.seen) > 1024 or server.url.startswith("https")
