"""Asks Linux which user is at the other end of a loopback connection. Other systems can't tell."""

import os
import socket
import struct
import sys
from functools import cache

_NETLINK_SOCK_DIAG = 4
_SOCK_DIAG_BY_FAMILY = 20
_REQUEST = 1
_ESTABLISHED = 1
_NO_COOKIE = b"\xff" * 8
# nlmsghdr, then inet_diag_msg, of which only the message type, the state and the user are read.
_ANSWER = struct.Struct("=4xH10x xB62xI")


def is_own_user(peer: tuple[str, int], local: tuple[str, int]) -> bool:
    """Whether the IPv4 socket at `peer`, connected to `local`, belongs to the user who runs this process."""
    if sys.platform != "linux":
        return False
    ends = struct.pack("!HH16s16s4x", peer[1], local[1], socket.inet_aton(peer[0]), socket.inet_aton(local[0]))
    question = struct.pack("=BB2xI", socket.AF_INET, socket.IPPROTO_TCP, 1 << _ESTABLISHED) + ends + _NO_COOKIE
    try:
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
            kernel.send(struct.pack("=IHH8x", 16 + len(question), _SOCK_DIAG_BY_FAMILY, _REQUEST) + question)
            kind, state, user = _ANSWER.unpack_from(kernel.recv(4096, socket.MSG_DONTWAIT))
    except (OSError, struct.error):
        return False
    # A socket that has been closed no longer has an owner, and is reported as root's.
    return bool(kind == _SOCK_DIAG_BY_FAMILY and state == _ESTABLISHED and user == os.geteuid())


@cache
def can_tell_users() -> bool:
    """Tests the look-up on a connection of our own, since some containers and WSL 1 lack the kernel's interface."""
    if sys.platform != "linux":
        return False
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as client:
        return is_own_user(client.getsockname(), client.getpeername())
