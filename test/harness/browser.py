"""Drives headless Chromium, whose WebGPU runs on SwiftShader, from a server on the loopback."""

import contextlib
import json
import os
import queue
import signal
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self

from harness import tools

#: The sandbox does not start for root, or in most containers. No name resolves, so that the
#: browser reaches only what is served here.
COMMAND = [
    "chromium",
    "--headless=new",
    "--no-sandbox",
    "--enable-unsafe-webgpu",
    "--use-webgpu-adapter=swiftshader",
    "--disable-gpu-watchdog",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
SCRIPTS = {
    "/air.js": tools.ROOT / "examples/web/air.js",
    "/browser.js": Path(__file__).with_suffix(".js"),
}


class RejectedError(Exception):
    """WebGPU's own words."""


class _Server(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.jobs: queue.Queue[Any] = queue.Queue()
        self.answers: queue.Queue[Any] = queue.Queue()


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def _send(self, kind: str, content: bytes) -> None:
        with contextlib.suppress(ConnectionError):
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(content)

    def do_GET(self) -> None:
        if self.path in SCRIPTS:
            self._send("text/javascript", SCRIPTS[self.path].read_bytes())
        else:
            self._send("text/html", b'<script type="module" src="browser.js"></script>')

    def do_POST(self) -> None:
        self.server.answers.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self._send("application/json", json.dumps(self.server.jobs.get()).encode())

    def log_message(self, format: str, *arguments: object) -> None:
        pass


class Browser:
    """Starts with its first job, and again after one that takes too long."""

    def __init__(self, timeout: float = 120) -> None:
        self.timeout = timeout
        self._stack = contextlib.ExitStack()
        self._server: _Server | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._stack.close()
        self._server = None

    def _start(self) -> _Server:
        server = _Server()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self._stack.callback(server.shutdown)
        profile = self._stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        process = subprocess.Popen(
            [*COMMAND, f"--user-data-dir={profile}", f"http://127.0.0.1:{server.server_port}/"],
            env=environment(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        self._stack.callback(process.wait)
        self._stack.callback(os.killpg, process.pid, signal.SIGKILL)
        server.answers.get(timeout=120)
        return server

    def run(self, job: Any) -> Any:
        """What browser.js reads back."""
        self._server = self._server or self._start()
        self._server.jobs.put(job)
        try:
            answer = self._server.answers.get(timeout=self.timeout)
        except queue.Empty:
            self.__exit__()
            raise TimeoutError(f"Chromium took more than {self.timeout} s") from None
        if "error" in answer:
            # The device may be lost.
            if "instance" in answer["error"].lower() or "lost" in answer["error"]:
                self.__exit__()
            raise RejectedError(answer["error"])
        return answer["results"]


def environment() -> dict[str, str]:
    """Without what selects lavapipe and its layers, since Chromium brings its own Vulkan."""
    return {k: v for k, v in os.environ.items() if not k.startswith(("VK_", "LD_LIBRARY_PATH"))}
