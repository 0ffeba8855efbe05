"""Starting real programs in tests, and waiting for what they do."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CROWDSTREAM = [sys.executable, "-m", "crowdstream_workers"]


def tool(name):
    found = shutil.which(name) or shutil.which(name, path=Path(sys.executable).parent)
    assert found, f"{name} is not installed: run scripts/setup"
    return found


def eventually(check, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.2)
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def get(url, token=None):
    """The body of a successful answer, or None."""
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"} if token else {})
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as reply:
            return reply.read().decode()
    except OSError:
        return None


def environment(settings):
    """This process's environment, with no crowdstream settings but the given ones and the cache folder."""
    keep = {
        k: v for k, v in os.environ.items() if not k.startswith("CROWDSTREAM_") or k == "CROWDSTREAM_CACHE"
    }
    return {**keep, **settings}


@contextmanager
def started(command, log, settings=None):
    """A running program. Its output goes to `log`, which is shown if the test fails."""
    with log.open("w") as out:
        process = subprocess.Popen(
            command, env=environment(settings or {}), cwd=log.parent, stdout=out, stderr=out
        )
    try:
        yield process
    finally:
        process.kill()
        process.wait()
        print(log.read_text()[-5000:])
