"""Serving a folder with nginx on loopback, and counting what a command asks of it."""
import contextlib
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Iterator, NamedTuple, Optional, Sequence, Union

from delayed_server import plain_environment

CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log stderr crit;
events {{}}
http {{
    log_format sizes '$body_bytes_sent $connection'; access_log access.log sizes;
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
    uwsgi_temp_path tmp; scgi_temp_path tmp;
    server {{ listen 127.0.0.1:{port} {tls}; root "{folder}"; }}
}}
"""


class Traffic(NamedTuple):
    requests: int
    bytes: int
    connections: int


def free_port() -> int:
    """A port for a server that sets SO_REUSEADDR. It is left in TIME_WAIT, so no other test is given it."""
    with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return int(probe.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Nginx:
    """Set by `serve`: `url` at the start, and `traffic` once the server has stopped."""

    url: str
    traffic: Traffic


@contextlib.contextmanager
def serve(folder: Path, key_and_certificate: Optional[Path] = None) -> Iterator[Nginx]:
    server, port, pem = Nginx(), free_port(), key_and_certificate
    server.url = f"{'https' if pem else 'http'}://127.0.0.1:{port}"
    tls = f'ssl http2; ssl_certificate "{pem}"; ssl_certificate_key "{pem}"' if pem else ""
    with tempfile.TemporaryDirectory() as home:
        Path(home, "nginx.conf").write_text(CONFIGURATION.format(port=port, tls=tls, folder=folder.resolve()))
        command = [shutil.which("nginx") or "/usr/sbin/nginx", "-p", home, "-c", "nginx.conf", "-e", "stderr"]
        with subprocess.Popen(command) as process:
            try:
                while not is_listening(port):
                    if process.poll() is not None:
                        raise RuntimeError("nginx did not start")
                    time.sleep(0.02)
                yield server
            finally:
                # One signal could come just before nginx starts to wait for events, and so not wake it.
                while process.poll() is None:
                    process.terminate()
                    time.sleep(0.02)
        log = [line.split() for line in Path(home, "access.log").read_text().splitlines()]
    server.traffic = Traffic(len(log), sum(int(size) for size, _ in log), len({link for _, link in log}))


def count_requests(command: Sequence[Union[str, Path]], file: Path) -> Traffic:
    """Run the command with the URL of `file` as its last argument."""
    with serve(file.parent) as server:
        subprocess.run([*command, f"{server.url}/{file.name}"], stdout=subprocess.DEVNULL, check=True,
                       env=plain_environment())
    return server.traffic
