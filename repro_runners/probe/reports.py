"""The supervisor's pipe to the host. `sandbox/channel.py` describes what goes down it."""

from __future__ import annotations

import contextlib
import os
import socket
import struct
from collections.abc import Iterator
from io import BufferedWriter

from .scratch import take


class Pipe:
    """Takes over standard output. While a script runs, the pipe is a message in transit on a socket of ours.

    So it is in no process's table of descriptors, from where gVisor would let a script open it through /proc.
    """

    def __init__(self) -> None:
        self._sender, self._receiver = socket.socketpair()
        os.set_blocking(1, True)  # gVisor sometimes hands it over non-blocking
        self._put_away(1)
        nothing = os.open(os.devnull, os.O_RDWR)
        for standard in (0, 1, 2):
            os.dup2(nothing, standard)

    @contextlib.contextmanager
    def report(self) -> Iterator[StepReportWriter]:
        with self.opened() as file:
            yield StepReportWriter(file)
            file.write(b"end\n")

    @contextlib.contextmanager
    def opened(self) -> Iterator[BufferedWriter]:
        _, [(_, _, rights)], _, _ = self._receiver.recvmsg(1, socket.CMSG_LEN(4))
        with open(struct.unpack("i", rights)[0], "wb") as file:
            yield file
            self._put_away(file.fileno())

    def close(self) -> None:
        """For a fork, which must not keep a way to the host."""
        self._sender.close()
        self._receiver.close()

    def _put_away(self, descriptor: int) -> None:
        self._sender.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", descriptor))])


class StepReportWriter:
    def __init__(self, file: BufferedWriter) -> None:
        self._file = file

    def add(self, name: str, content: bytes) -> None:
        self._file.write(f"{name} {len(content)}\n".encode())
        self._file.write(content)

    def add_file(self, name: str, path: str, cap: int) -> bool:
        """False if it is too large, and then none of it goes: the part that fits would look like a crash."""
        file = take(path)
        if file is None:
            self.add(name, b"")
            return True
        with file:
            fits = os.fstat(file.fileno()).st_size <= cap
            self.add(name, file.read() if fits else b"")
        return fits
