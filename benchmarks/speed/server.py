"""A real `trialmatch serve` on loopback, and a signed-in client that times it."""

import secrets
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from os import environ
from pathlib import Path

import httpx2
import psutil
from bench import AS_OF
from cost import TRIALMATCH
from lxml import html

SECONDS_TO_SETTLE = 5  # as long as someone takes to sign in


class Visitor:
    def __init__(self, client: httpx2.Client, server: psutil.Process) -> None:
        self.client, self.server = client, server
        self.seconds: dict[str, list[float]] = defaultdict(list)

    def fetch(self, name: str, address: str, form: dict[str, str] | None = None, **options) -> httpx2.Response:
        start = time.perf_counter()
        reply = self.client.post(address, data=form, **options) if form else self.client.get(address)
        self.seconds[name].append(time.perf_counter() - start)
        assert reply.status_code in (200, 303), (name, reply.status_code)
        return reply

    def page(self, name: str, address: str) -> html.HtmlElement:
        return html.fromstring(self.fetch(name, address).text)

    def upload(self, name: str, record: Path) -> str:
        """Gives the address of the patient's page."""
        files = {"files": (record.name, record.read_bytes())}
        return self.fetch(name, "/patients/upload", {"as_of": str(AS_OF)}, files=files).headers["location"]


@contextmanager
def serving(run: Path) -> Iterator[Visitor]:
    token = secrets.token_urlsafe(24)
    command = *TRIALMATCH, "serve", run, "--port", "0", "--decisions", run / "benchmark-decisions"
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=environ | {"TRIALMATCH_TOKEN": token}
    ) as server:
        try:
            origin = server.stdout.readline().strip()
            with httpx2.Client(base_url=origin, headers={"Origin": origin}, timeout=600, trust_env=False) as client:
                client.post("/sign-in", data={"name": "Benchmark", "token": token})
                time.sleep(SECONDS_TO_SETTLE)
                yield Visitor(client, psutil.Process(server.pid))
        finally:
            server.terminate()
