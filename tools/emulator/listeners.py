"""Where the emulator listens. It checks no credentials, so the network must never reach it."""

import fcntl
import socket
import struct

LOOPBACK = "127.0.0.1"
# Docker Desktop passes a container's connections to this name on to the host's loopback.
DESKTOP_HOST = "host.docker.internal"
DOCKER_BRIDGE = "docker0"
_GET_INTERFACE_ADDRESS = 0x8915  # Linux's SIOCGIFADDR


def on_interface(name: str, port: int) -> socket.socket:
    """Linux takes a packet for any of its addresses on any interface.

    A socket that was bound only to the bridge's address would so be open to a neighbour who
    routed that address here. This one is bound to the interface too.
    """
    listener = socket.socket()
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, name.encode())
    answer = fcntl.ioctl(listener, _GET_INTERFACE_ADDRESS, struct.pack("40s", name.encode()))
    listener.bind((socket.inet_ntoa(answer[20:24]), port))
    listener.listen()
    return listener
