"""The programs that the gateway is measured beside. Each is installed from its package into .tools/peers."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.servers import Servers, free_port

_ROOT = Path(__file__).parents[1]
_FOLDER = (_ROOT / ".tools").resolve() / "peers"
_PINNED = {
    "fastmcp": "fastmcp==4.2.10",
    "litellm": "litellm[proxy]==1.108.22",
    "mcp-proxy": "mcp-proxy==0.13.0",
    "mitmproxy": "mitmproxy==11.0.2" if sys.version_info < (3, 12) else "mitmproxy==12.*",
}
_NGINX = """daemon off; pid nginx.pid; events {{ worker_connections 4096; }}
http {{ access_log off; keepalive_requests 1000000; client_max_body_size 0;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  upstream behind {{ server 127.0.0.1:{behind}; keepalive 64; }}
  server {{ listen 127.0.0.1:{port};
    location / {{ proxy_pass http://behind; proxy_http_version 1.1; proxy_set_header Connection ""; }} }} }}
"""
# With its defaults it makes a TLS context for every call, even to an http:// URL, and is many times slower.
_FASTMCP = """
import ssl, sys
from fastmcp.client.transports import StreamableHttpTransport
from fastmcp.server import create_proxy

proxy = create_proxy(StreamableHttpTransport(sys.argv[2], verify=ssl.create_default_context()))
proxy.run("http", host="127.0.0.1", port=int(sys.argv[1]), log_level="error", show_banner=False)
"""


def nginx(servers: Servers, behind: int) -> int:
    port, folder = free_port(), servers.folder()
    (folder / "nginx.conf").write_text(_NGINX.format(behind=behind, port=port))
    return servers.start(port, _nginx(), "-p", folder, "-c", "nginx.conf", "-e", "stderr")


def mitmproxy(servers: Servers, behind: int) -> int:
    port = free_port()
    mode = f"reverse:http://127.0.0.1:{behind}@127.0.0.1:{port}"
    options = ("--quiet", "--mode", mode, "--set", f"confdir={servers.folder()}")
    return servers.start(port, installed("mitmproxy") / "mitmdump", *options)


def bare_relay(servers: Servers, behind: int) -> int:
    port = free_port()
    return servers.start(port, sys.executable, "-m", "benchmarks.echo", port, f"http://127.0.0.1:{behind}")


def mcp_proxy(servers: Servers, behind: int | tuple[str, ...]) -> int:
    """It joins HTTP to stdio only, so HTTP to HTTP takes two of them."""
    quiet = (str(installed("mcp-proxy") / "mcp-proxy"), "--log-level", "ERROR")
    if isinstance(behind, int):
        behind = (*quiet, "--transport", "streamablehttp", f"http://127.0.0.1:{behind}/mcp")
    return servers.start(port := free_port(), *quiet, "--port", port, "--", *behind)


def fastmcp(servers: Servers, behind: int) -> int:
    python = ("env", "FASTMCP_CHECK_FOR_UPDATES=off", installed("fastmcp") / "python", "-c", _FASTMCP)
    return servers.start(port := free_port(), *python, port, f"http://127.0.0.1:{behind}/mcp")


def litellm(servers: Servers, models: dict[str, dict[str, str]], key: str) -> int:
    """Its proxy with no database, callback or guardrail. Call it as root, in a network and PID namespace."""
    port, folder, python = free_port(), servers.folder(), Path(sys.executable).resolve()
    listed = [{"model_name": name, "litellm_params": its} for name, its in models.items()]
    (folder / "litellm.yaml").write_text(
        json.dumps({"model_list": listed, "general_settings": {"master_key": key}})
    )
    [packages] = installed("litellm").parent.glob("lib/python*/site-packages")
    variables = {
        "LD_LIBRARY_PATH": "/srv/lib",
        "PYTHONPATH": f"/mnt/tools/{packages.relative_to(_FOLDER.parent)}",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "LITELLM_LOG": "ERROR",
    }
    # Python may be installed in a home, and those are about to be hidden.
    with_python = ("sh", "-c", 'mount --bind "$0" /srv && exec "$@"', python.parents[1])
    confined = (
        "sh",
        _ROOT / "tests/rig/confined.sh",
        _FOLDER.parent,
        folder,
        *map("=".join, variables.items()),
    )
    program = (f"/srv/bin/{python.name}", "-S", "-c", "import litellm; litellm.run_server()")
    options = ("--config", "/mnt/folder/litellm.yaml", "--host", "127.0.0.1", "--port", port)
    return servers.start(port, "unshare", "--mount", *with_python, *confined, *program, *options)


def installed(name: str) -> Path:
    """An environment each, since their pins clash."""
    folder = _FOLDER / name
    stamp = folder / "installed"
    if not stamp.exists() or stamp.read_text() != _PINNED[name]:
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", _PINNED[name]], check=True)
        stamp.write_text(_PINNED[name])
    return folder / "bin"


def _nginx() -> str:
    if found := shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin"):
        return found
    raise SystemExit("nginx is missing. Install your system's package, such as Debian's nginx-light.")
