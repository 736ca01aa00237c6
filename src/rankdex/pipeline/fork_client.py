"""`fork_client.py SOCKET SCRIPT ...` is `python SCRIPT ...`, run by `fork_server.py` if that is there."""

import json
import os
import socket
import sys
import time

NOT_YET = 255  # in place of an exit status: the server is still importing the script
_SECONDS_BETWEEN_TRIES = 0.04


def ask(address: str, command: list[str]) -> int:
    with socket.socket(socket.AF_UNIX) as server:
        try:
            server.connect(address)
        except OSError:
            os.execv(sys.executable, [sys.executable, *command])
        socket.send_fds(server, [b"."], [sys.stdout.fileno(), sys.stderr.fileno()])
        server.sendall(json.dumps([command, os.getcwd(), dict(os.environ)]).encode() + b"\n")
        status = server.recv(1)
    return status[0] if status else 1  # nothing comes from a job that was killed


if __name__ == "__main__":
    while (status := ask(sys.argv[1], sys.argv[2:])) == NOT_YET:
        time.sleep(_SECONDS_BETWEEN_TRIES)
    sys.exit(status)
