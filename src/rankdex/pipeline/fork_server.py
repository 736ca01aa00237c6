"""A process that imports a local run's scripts once, while Snakemake starts, and forks each job from itself.

Importing NumPy, Numba and the rest costs a job more than a usual table's arithmetic. A rule's command still names its
script and arguments: `fork_client.py` takes the place of `python` in it, and hands them over.
"""

import gc
import json
import multiprocessing
import os
import runpy
import selectors
import signal
import socket
import socketserver
import sys
import threading
import traceback
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection

from rankdex.pipeline.fork_client import NOT_YET

_FORK = multiprocessing.get_context("fork")
_to_import: list[str] = []  # a job that is told to wait for its script saves importing it a second time


class _Job(socketserver.StreamRequestHandler):
    """Runs in the forked process, with the client's arguments, folder, environment and output."""

    def handle(self) -> None:
        for number, descriptor in enumerate(socket.recv_fds(self.request, 1, 2)[1], start=1):
            os.dup2(descriptor, number)
            os.close(descriptor)
        sys.argv, folder, environment = json.loads(self.rfile.readline())
        if sys.argv[0] in _to_import:
            return self.request.sendall(bytes([NOT_YET]))
        os.chdir(folder)
        os.environ.update(environment)
        threading.Thread(target=self._end_with_client, daemon=True).start()
        status = _run(sys.argv[0])
        sys.stdout.flush()
        sys.stderr.flush()
        self.request.sendall(bytes([status]))

    def _end_with_client(self) -> None:
        self.request.recv(1)
        os.kill(os.getpid(), signal.SIGTERM)


def _run(script: str) -> int:
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as stop:
        return min(abs(stop.code), NOT_YET - 1) if isinstance(stop.code, int) else int(stop.code is not None)
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    max_children = request_queue_size = 1024  # Snakemake decides how many jobs run
    timeout = 0

    def serve_until(self, closed: int) -> None:
        """Serve until the other end of the pipe `closed` is closed, and then wait for the jobs."""
        gc.freeze()  # or each job's collector would copy every page of the imported modules
        gc.enable()
        with selectors.DefaultSelector() as selector:
            selector.register(self, selectors.EVENT_READ)
            selector.register(closed, selectors.EVENT_READ)
            while all(key.fd != closed for key, _ in selector.select()):
                self.handle_request()
                self.collect_children()
        self.server_close()

    def get_request(self) -> tuple[socket.socket, str]:
        connection, address = self.socket.accept()  # raises an error that the caller expects, if another took it
        connection.setblocking(True)
        return connection, address


def _stand_in(server: _Server, reading: Connection, writing: Connection) -> None:
    writing.close()
    server.serve_until(reading.fileno())


def main(address: str, scripts: dict[str, list[str]]) -> None:
    """Serve until standard input closes. Each script comes with the further modules that it will need.

    During each import, a copy of this process serves the earlier scripts.
    """
    gc.disable()  # imports make many objects and little garbage
    server = _Server(address, _Job)
    server.socket.setblocking(False)
    _to_import.extend(scripts)
    for script, modules in scripts.items():
        reading, writing = _FORK.Pipe(duplex=False)
        _FORK.Process(target=_stand_in, args=(server, reading, writing)).start()
        with reading, writing, suppress(Exception):  # the job itself will say what is wrong
            runpy.run_path(script)
            for module in modules:
                import_module(module)
            if compiled := sys.modules.get("rankdex.core.compiled"):
                compiled.prepare()
        _to_import.remove(script)
    server.serve_until(sys.stdin.fileno())


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
