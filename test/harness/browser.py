"""Drives headless Chromium, whose WebGPU runs on SwiftShader, from a server on the loopback."""

import base64
import contextlib
import json
import os
import queue
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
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
    # A canvas needs the compositor on SwiftShader too.
    *("--enable-features=Vulkan", "--use-vulkan=swiftshader", "--use-angle=swiftshader"),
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


@contextlib.contextmanager
def _running(address: str, *flags: str, pipes: Sequence[int] = ()) -> Iterator[None]:
    """Chromium takes `pipes` as its descriptors 3 and 4."""
    # It brings its own Vulkan, so it must not see what selects lavapipe and its layers.
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("VK_", "LD_LIBRARY"))}
    redirected = " ".join(f"{3 + index}<&{pipe}" for index, pipe in enumerate(pipes))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        process = subprocess.Popen(
            [
                "bash",
                "-c",
                f'exec "$@" {redirected}',
                "-",
                *COMMAND,
                *flags,
                f"--user-data-dir={profile}",
                address,
            ],
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=pipes,
            process_group=0,
        )
        for pipe in pipes:
            os.close(pipe)
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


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
        self._stack.enter_context(_running(f"http://127.0.0.1:{server.server_port}/"))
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


def take_screenshot(address: str, to: Path, awaited: str) -> str:
    """Of a page, once it has that text or has had a minute. Returns the page's text."""
    (reads, ours), (theirs, writes) = os.pipe(), os.pipe()
    with (
        _running(address, "--remote-debugging-pipe", pipes=(reads, writes)),
        open(ours, "wb", buffering=0) as commands,
        open(theirs, "rb") as replies,
    ):

        def call(method: str, session: str = "", **parameters: object) -> Any:
            """The DevTools protocol: JSON, with a zero after each message."""
            message = {"id": 1, "method": method, "params": parameters}
            commands.write(
                json.dumps(message | {"sessionId": session} if session else message).encode()
                + b"\0"
            )
            while True:
                reply = json.loads(b"".join(iter(lambda: replies.read(1) or b"\0", b"\0")))
                if "id" in reply:
                    return reply.get("result", {})

        text = session = ""
        for _ in range(600):
            pages = [
                each for each in call("Target.getTargets")["targetInfos"] if each["url"] == address
            ]
            if pages and not session:
                session = call(
                    "Target.attachToTarget", targetId=pages[0]["targetId"], flatten=True
                )["sessionId"]
            if session:
                found = call("Runtime.evaluate", session, expression="document.body?.innerText")
                text = found.get("result", {}).get("value", "")
            if awaited in text:
                break
            time.sleep(0.1)
        to.write_bytes(base64.b64decode(call("Page.captureScreenshot", session)["data"]))
    return text
