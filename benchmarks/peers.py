"""The programs that the gateway is measured beside. Each is installed from its package into .tools/peers.

They are others' code, so each runs with a throw-away home and an empty environment, in namespaces that have
only loopback. A benchmark that starts one therefore begins with `enter_namespaces`, which needs root.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.servers import Servers, free_port

_ROOT = Path(__file__).parents[1]
_FOLDER = (_ROOT / ".tools").resolve() / "peers"
_PRIVATE = ("unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc")
_MARK = "ANCHORGATE_BENCHMARK_IN_NAMESPACES"
_PYTHON = Path(sys.executable).resolve()
_INSIDE = (f"/srv/bin/{_PYTHON.name}", "-S")  # Python may be installed in a home, and those are hidden.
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


def enter_namespaces(*needed: str) -> None:
    """Install the peers that are `needed`, and start this program again with no network. It returns there."""
    if _MARK in os.environ:
        return
    if os.geteuid() != 0:
        raise SystemExit("The peers run in private namespaces, which takes root on Linux. Use sudo.")
    for name in needed:
        installed(name)
    with_loopback = ("sh", "-c", 'ip link set lo up && exec "$@"', "sh")
    command = [*_PRIVATE, *with_loopback, sys.executable, *sys.orig_argv[1:]]
    raise SystemExit(subprocess.call(command, env={**os.environ, _MARK: "1"}))


def nginx(servers: Servers, behind: int) -> int:
    port, folder = free_port(), servers.folder()
    (folder / "nginx.conf").write_text(_NGINX.format(behind=behind, port=port))
    return servers.start(port, *_confined(folder), _nginx(), "-p", folder, "-c", "nginx.conf", "-e", "stderr")


def mitmproxy(servers: Servers, behind: int) -> int:
    port = free_port()
    mode = f"reverse:http://127.0.0.1:{behind}@127.0.0.1:{port}"
    python = _python("mitmproxy", servers.folder())
    return servers.start(port, *python, _script("mitmproxy", "mitmdump"), "--quiet", "--mode", mode)


def bare_relay(servers: Servers, behind: int) -> int:
    port = free_port()
    return servers.start(port, sys.executable, "-m", "benchmarks.echo", port, f"http://127.0.0.1:{behind}")


def mcp_proxy(servers: Servers, behind: int | None) -> int:
    """With no port it serves `mcp_echo`. It joins HTTP to stdio only, so HTTP to HTTP takes two of them."""
    port, folder = free_port(), servers.folder()
    quiet = (_script("mcp-proxy", "mcp-proxy"), "--log-level", "ERROR")
    second = (*quiet, "--transport", "streamablehttp", f"http://127.0.0.1:{behind}/mcp")
    server = second if behind else (shutil.copy(_ROOT / "benchmarks/mcp_echo.py", folder),)
    options = ("--port", port, "--pass-environment", "--", *_INSIDE, *server)
    return servers.start(port, *_python("mcp-proxy", folder), *quiet, *options)


def fastmcp(servers: Servers, behind: int) -> int:
    python = _python("fastmcp", servers.folder(), "FASTMCP_CHECK_FOR_UPDATES=off")
    return servers.start(port := free_port(), *python, "-c", _FASTMCP, port, f"http://127.0.0.1:{behind}/mcp")


def litellm(servers: Servers, models: dict[str, dict[str, str]], key: str) -> int:
    """Its proxy with no database, callback or guardrail."""
    port, folder = free_port(), servers.folder()
    listed = [{"model_name": name, "litellm_params": its} for name, its in models.items()]
    (folder / "litellm.yaml").write_text(
        json.dumps({"model_list": listed, "general_settings": {"master_key": key}})
    )
    python = _python("litellm", folder, "LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_LOG=ERROR")
    options = ("--config", "/mnt/folder/litellm.yaml", "--host", "127.0.0.1", "--port", port)
    return servers.start(port, *python, "-c", "import litellm; litellm.run_server()", *options)


def installed(name: str) -> Path:
    """An environment each, since their pins clash."""
    folder = _FOLDER / name
    stamp = folder / "installed"
    if not stamp.exists() or stamp.read_text() != _PINNED[name]:
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", _PINNED[name]], check=True)
        stamp.write_text(_PINNED[name])
    return folder / "bin"


def _confined(folder: Path, *variables: str) -> tuple[object, ...]:
    """The words before a peer's command."""
    if _MARK not in os.environ:
        raise RuntimeError("a peer is started only after `enter_namespaces`")
    with_python = ("sh", "-c", 'mount --bind "$0" /srv && exec "$@"', _PYTHON.parents[1])
    script = ("sh", _ROOT / "tests/rig/confined.sh", _FOLDER.parent, folder)
    return ("unshare", "--mount", *with_python, *script, *variables)


def _python(name: str, folder: Path, *variables: str) -> tuple[object, ...]:
    """The command for a confined Python that has this peer's packages."""
    [packages] = installed(name).parent.glob("lib/python*/site-packages")
    path = f"PYTHONPATH=/mnt/tools/{packages.relative_to(_FOLDER.parent)}"
    return (*_confined(folder, "LD_LIBRARY_PATH=/srv/lib", path, *variables), *_INSIDE)


def _script(name: str, program: str) -> str:
    return f"/mnt/tools/{_FOLDER.name}/{name}/bin/{program}"


def _nginx() -> str:
    if found := shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin"):
        return found
    raise SystemExit("nginx is missing. Install your system's package, such as Debian's nginx-light.")
