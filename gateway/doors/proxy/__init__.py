"""The forward proxy: `HTTP_PROXY` and `HTTPS_PROXY`, on a listener of its own.

A plain request is judged whole, and a tunnel by its host and port. Only a checked address is dialled.
"""

from gateway.doors.proxy.door import ProxyDoor
from gateway.doors.proxy.tunnel import ProxyListener

__all__ = ["ProxyDoor", "ProxyListener"]
