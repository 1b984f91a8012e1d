"""A seccomp filter for the ways out that no namespace closes. libseccomp compiles it for this processor."""

import ctypes
import errno
import os
import socket
import termios

from gateway.sandbox.bubblewrap import CannotConfine

# These four are from seccomp.h.
_ALLOW = 0x7FFF0000
_ERRNO = 0x00050000
_MASKED_EQUAL = 7
_ON_OTHER_ARCHITECTURE = 2

_INT = 0xFFFFFFFF  # The kernel ignores an `int` argument's upper half, so the filter must too.
_TIOCLINUX = 0x541C


class _Comparison(ctypes.Structure):
    _fields_ = (
        ("argument", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("mask", ctypes.c_uint64),
        ("value", ctypes.c_uint64),
    )


def compiled() -> bytes:
    """Raises CannotConfine."""
    # Each is a call, the error that it gets, and the place and value of an argument if only that is refused.
    refused: list[tuple[bytes, int, tuple[int, int] | None]] = [
        # The login session's keyring is inherited, with the Kerberos tickets and disk keys in it.
        *((call, errno.ENOSYS, None) for call in (b"keyctl", b"add_key", b"request_key")),
        # In a virtual machine, this family reaches the host from any network namespace.
        (b"socket", errno.EAFNOSUPPORT, (0, socket.AF_VSOCK)),
        # A ring opens sockets without `socket`. Programs fall back to the ordinary calls.
        (b"io_uring_setup", errno.ENOSYS, None),
        # With these the agent could type at its own prompt, and its words would pass for the operator's.
        *((b"ioctl", errno.EPERM, (1, request)) for request in (termios.TIOCSTI, _TIOCLINUX)),
    ]
    try:
        library = ctypes.CDLL("libseccomp.so.2")
    except OSError:
        raise CannotConfine(
            "The sandbox needs libseccomp. Install the package libseccomp2 or libseccomp."
        ) from None
    library.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(library.seccomp_init(_ALLOW))
    results = [library.seccomp_attr_set(rules, _ON_OTHER_ARCHITECTURE, _ERRNO | errno.ENOSYS)]
    for call, error, only in refused:
        number = library.seccomp_syscall_resolve_name(call)
        comparison = only and ctypes.byref(_Comparison(only[0], _MASKED_EQUAL, _INT, only[1]))
        results.append(library.seccomp_rule_add_array(rules, _ERRNO | error, number, bool(only), comparison))
    with open(os.memfd_create("seccomp"), "rb") as file:  # noqa: PTH123 (a descriptor)
        results.append(library.seccomp_export_bpf(rules, file.fileno()))
        library.seccomp_release(rules)
        if failure := min(results):
            raise CannotConfine(f"libseccomp cannot make the sandbox's filter: {os.strerror(-failure)}.")
        file.seek(0)
        return file.read()
