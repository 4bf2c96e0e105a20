"""A Postgres of the tests' own on loopback, and a line to it that can be cut."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import psycopg

from support.waiting import until

PASSWORD = "s3cr@t/pass:word"


def programs():
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    return next((Path(path).resolve().parent for path in found if path), None)


class Server:
    """`admin` is its superuser. The role `team` may make schemas."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="deerflow-postgres-"))
        (self.folder / "password").write_text(PASSWORD)
        self._as = {"cwd": self.folder}
        if os.getuid() == 0:  # Postgres refuses to run as root
            shutil.chown(self.folder, "nobody")
            self._as["user"] = "nobody"
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        # A language's collation, as most servers have: it sorts text unlike SQLite.
        options = "-U admin -A scram-sha-256 --pwfile password -E UTF8 --no-sync -D data --locale C"
        initdb = [programs() / "initdb", *options.split(), "--locale-provider=icu", "--icu-locale=en"]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **self._as)
        self.start()
        self.add_role("team")
        self.admin("GRANT CREATE ON DATABASE postgres TO team")

    def url(self, role="team", port=None):
        return f"postgresql://{role}@127.0.0.1:{port or self.port}/postgres?sslmode=disable"

    def admin(self, statement, role="admin"):
        with psycopg.connect(self.url(role), password=PASSWORD, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def add_role(self, name):
        self.admin(f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'")

    def start(self):
        def answers():
            assert self._process.poll() is None, (self.folder / "log").read_text()
            with suppress(psycopg.OperationalError):
                return self.admin("SELECT 1")

        options = f"-D data -F -h 127.0.0.1 -p {self.port} -c unix_socket_directories= -c shared_buffers=16MB"
        with (self.folder / "log").open("a") as log:
            self._process = subprocess.Popen(
                [programs() / "postgres", *options.split()], stderr=log, **self._as
            )
        until(answers)

    def stop(self):
        """As in a crash."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)


class Line:
    """Relays to the server. When the client sends `word`, the line fails once, in the way that `how` names."""

    def __init__(self, server):
        self._server, self._listener = server, socket.create_server(("127.0.0.1", 0))
        self.url = server.url(port=self._listener.getsockname()[1])
        self.word, self.how, self.cuts = None, None, 0
        self.down = self.frozen = False
        self._ends = []
        threading.Thread(target=self._accept, daemon=True).start()

    def fail_at(self, word, how):
        """`before` or `after` the server has it; or `silently`, so that the server keeps the session."""
        self.how, self.word = how, word

    def cut(self):
        ends, self._ends = self._ends, []
        _hang_up(*ends)

    def close(self):
        _hang_up(self._listener)
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                if self.down:
                    client.close()
                    continue
                server = socket.create_connection(("127.0.0.1", self._server.port))
                for end in (client, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._ends += [client, server]
                deaf = threading.Event()
                for relay in (self._ask, self._answer):
                    threading.Thread(target=relay, args=(client, server, deaf), daemon=True).start()

    def _ask(self, client, server, deaf):
        with suppress(OSError):
            while data := client.recv(1 << 16):
                if self.word and self.word in data:
                    self.word, self.cuts = None, self.cuts + 1
                    if self.how != "after":
                        return _hang_up(client, *[server] * (self.how == "before"))
                    deaf.set()
                if not self.frozen:
                    server.sendall(data)
        _hang_up(server)

    def _answer(self, client, server, deaf):
        with suppress(OSError):
            while (data := server.recv(1 << 16)) and not deaf.is_set():
                client.sendall(data)
        _hang_up(client, server)


def _hang_up(*ends):
    for end in ends:
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
        end.close()
