"""A real Ray cluster on the loopback of a network namespace that has nothing else."""

import fcntl
import socket
import struct
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

ADDRESS = "127.0.0.2:6379"
START = [
    Path(sys.executable).with_name("ray"),
    "start",
    "--block",
    "--disable-usage-stats",
    "--num-gpus=0",
    f"--object-store-memory={2**27}",
]
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def raise_loopback():
    assert socket.if_nameindex()[0][1] == "lo"
    assert len(Path("/proc/net/route").read_text().splitlines()) <= 1, "run by test_cluster.py"
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def environment(home):
    """Ray's head asks the clouds' metadata hosts who it is, unless this file tells it."""
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    return {
        "HOME": str(home),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": "for this test alone",
        "RAY_health_check_period_ms": "1000",
    }


def start_head(folder):
    options = ["--head", "--port=6379", "--num-cpus=0", "--include-dashboard=false"]
    return _started([*START, *options, "--node-ip-address=127.0.0.2", f"--temp-dir={folder}"])


def start_node(number, hidden):
    """It sees the folder `hidden` as empty."""
    hiding = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', hidden]
    options = [f"--address={ADDRESS}", "--num-cpus=1", f"--node-ip-address=127.0.0.{number + 3}"]
    return _started([*hiding, *START, *options])


def kill(node):
    for process in [*node.children(recursive=True), node]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _started(command):
    node = psutil.Popen(command, cwd="/", stdout=subprocess.DEVNULL)
    while node.poll() is None and "raylet" not in [child.name() for child in node.children()]:
        time.sleep(0.2)
    assert node.poll() is None
    return node
