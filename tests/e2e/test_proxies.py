"""Real reverse proxies before a backend that keeps requests, against what was sent to them.

caddy and traefik come from GOCORE_CADDY and GOCORE_TRAEFIK, or else from PATH; conda-forge has
both. Each inherits its one socket, on loopback, and has all that reaches outside turned off.
"""

import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from harness import gocore, report
from testcores import native, process

PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
HEADERS, SETTINGS, END_STREAM_AND_HEADERS = 1, 4, 5
CREDENTIALS = {"authorization": "Bearer HUSHtoken", "cookie": "session=HUSHcookie"}


def caddy(folder, backend):
    proxy = {"handler": "reverse_proxy", "upstreams": [{"dial": backend}]}
    server = {
        "listen": ["fd/3"],
        "protocols": ["h1", "h2c"],
        "automatic_https": {"disable": True},
        "routes": [{"handle": [proxy]}],
    }
    config = {
        "admin": {"disabled": True, "config": {"persist": False}},
        "apps": {"http": {"servers": {"front": server}}},
    }
    (folder / "caddy.json").write_text(json.dumps(config))
    return ["run", "--config", "caddy.json"]


def traefik(folder, backend):
    routers = {"all": {"rule": "PathPrefix(`/`)", "service": "back"}}
    services = {"back": {"loadBalancer": {"servers": [{"url": f"http://{backend}"}]}}}
    config = {
        "global": {"checkNewVersion": False, "sendAnonymousUsage": False},
        "entryPoints": {"front": {"address": "127.0.0.1:0"}},
        "providers": {"file": {"filename": "routes.yml", "watch": False}},
    }
    (folder / "routes.yml").write_text(
        json.dumps({"http": {"routers": routers, "services": services}})
    )
    (folder / "traefik.yml").write_text(json.dumps(config))
    return ["--configFile=traefik.yml"]


@contextmanager
def backend():
    """Answers /quick, and keeps the rest. Gives its address and the paths that it keeps."""
    kept, ended = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/quick":
                self.send_response(204)
                self.end_headers()
            else:
                kept.append(self.path)
                ended.wait()

        do_POST = do_GET

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

        def server_bind(self):  # without the look-up of its own name
            self.socket.bind(self.server_address)

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield address(server.socket.getsockname()), kept
        finally:
            ended.set()
            server.shutdown()


def address(pair):
    return "{}:{}".format(*pair)


@contextmanager
def proxy(program, arguments, folder):
    """The process, and where it listens. The socket comes as systemd would pass it."""
    script = 'ulimit -S -c hard; exec 3<&0 </dev/null; export LISTEN_PID=$$; exec "$@"'
    env = {"HOME": str(folder), "GOTRACEBACK": "crash", "LISTEN_FDS": "1"}
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        (folder / "log.txt").open("wb") as log,
        subprocess.Popen(
            [process.tool("bash"), "--norc", "-c", script, "-", program, *arguments],
            cwd=folder,
            env=env | {"LISTEN_FDNAMES": "front"},
            stdin=listener,
            stdout=log,
            stderr=log,
        ) as server,
    ):
        try:
            yield server, listener.getsockname()
        finally:
            server.kill()


def http1(method, path):
    lines = [f"{method} {path} HTTP/1.1", "Host: shop", "Content-Length: 0"]
    return "\r\n".join(
        [*lines, *(": ".join(pair) for pair in CREDENTIALS.items()), "", ""]
    ).encode()


def frame(kind, flags, stream, payload):
    return struct.pack(">xHBBI", len(payload), kind, flags, stream) + payload


def http2(stream, path):
    fields = {":method": "GET", ":scheme": "http", ":authority": "shop", ":path": path}
    literals = (
        b"\0" + b"".join(bytes([len(text)]) + text.encode() for text in pair)
        for pair in (fields | CREDENTIALS).items()
    )
    return frame(HEADERS, END_STREAM_AND_HEADERS, stream, b"".join(literals))


def is_served(client):
    client.sendall(http1("GET", "/quick"))
    return b" 204 " in client.recv(4096)


def finish_one(client):
    """A response can come before its handler has returned, but the end of the connection cannot."""
    client.sendall(http1("GET", "/quick").replace(b"Host:", b"Connection: close\r\nHost:"))
    assert b" 204 " in b"".join(iter(lambda: client.recv(4096), b""))


def load(connect):
    """Leaves requests in flight. Gives the protocol, method, URL and peer of each."""
    sent = []
    for i in range(20):
        client, method, path = connect(), ("GET", "POST")[i % 2], f"/orders/{i}?page={i}"
        client.sendall(http1(method, path))
        sent.append(("HTTP/1", method, path, address(client.getsockname())))
    client = connect()
    client.sendall(PREFACE + frame(SETTINGS, 0, 0, b""))
    for i in range(10):
        client.sendall(http2(2 * i + 1, f"/reports/{i}"))
        sent.append(("HTTP/2", "GET", f"/reports/{i}", address(client.getsockname())))
    return sent


@pytest.mark.parametrize("configure", [caddy, traefik])
def test_every_stuck_request_is_listed_and_none_is_invented(configure, tmp_path):
    name = configure.__name__
    program = os.environ.get(f"GOCORE_{name.upper()}") or shutil.which(name)
    if not program:
        pytest.skip(f"{name} is not on PATH, and GOCORE_{name.upper()} is not set")
    program, core = Path(program).resolve(), tmp_path / "core"
    with ExitStack() as stack:
        behind, kept = stack.enter_context(backend())
        server, front = stack.enter_context(proxy(program, configure(tmp_path, behind), tmp_path))

        def connect():
            return stack.enter_context(socket.create_connection(front, process.TIMEOUT))

        idle = connect()
        assert process.wait_until(lambda: is_served(idle))
        started = time.monotonic()
        sent = load(connect)
        assert process.wait_until(lambda: len(kept) == len(sent))
        time.sleep(4)
        finish_one(connect())
        server.send_signal(signal.SIGABRT)
        server.wait(process.TIMEOUT)
        lasted = time.monotonic() - started
    stack.callback(core.unlink)
    if not native.collect(native.CORE_PATTERN.read_text().strip(), server.pid, core):
        pytest.skip("this host's cores are out of reach")
    with stack:
        document = report("analyze", core, program)
        assert "HUSH" not in json.dumps(document) + gocore("requests", core, program).stdout

    served = [r for r in document["requests"] if r["kind"] == "http_server"]
    calls = {r["goroutine"]: r for r in document["requests"] if r["kind"] != "http_server"}
    assert sorted((r["protocol"], r["method"], r["url"], r["peer"]) for r in served) == sorted(sent)
    assert len(calls) == len(sent)
    for request in served:
        (call,) = request["calls"]
        assert calls[call]["url"] == f"http://{behind}{request['url']}"
        assert 2e9 <= request["age_ns"] <= (lasted + 1) * 1e9
    (pool,) = document["pools"]
    assert (pool["host"], pool["in_use"]) == (behind, len(sent))
    (finding,) = document["findings"]
    assert finding["kind"] == "slow_backend" and behind in finding["summary"]
    assert document["undecided"] == []
