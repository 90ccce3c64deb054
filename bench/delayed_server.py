"""Serve a folder on loopback as a distant host would: with a delay before each reply."""
import argparse
import contextlib
import http.server
import os
import subprocess
import threading
import time
from pathlib import Path
from typing import Any, Iterator
from urllib.parse import unquote


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "DelayedServer"

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_GET(self) -> None:
        time.sleep(self.server.delay)
        path = self.server.folder / os.path.normpath(unquote(self.path)).lstrip("/")
        if not path.is_file():
            self.server.count(self.path, 0, 0)
            self.send_error(404)
            return
        first, end, size = 0, path.stat().st_size, path.stat().st_size
        self.send_response(206 if "Range" in self.headers else 200)
        if "Range" in self.headers:
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            end = min(last + 1, size)
            self.send_header("Content-Range", f"bytes {first}-{end - 1}/{size}")
        self.send_header("Content-Length", str(end - first))
        sent = end - first if self.command == "GET" else 0
        self.server.count(self.path, first, sent)
        self.end_headers()
        if sent:
            with open(path, "rb") as file:
                self.connection.sendfile(file, first, sent)

    do_HEAD = do_GET


class DelayedServer(http.server.ThreadingHTTPServer):
    """`sizes` has the bytes sent for each request."""

    request_queue_size = 256

    def __init__(self, folder: Path, delay: float, traces: bool = False) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.delay, self.traces = folder, delay, traces
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.sizes: list[int] = []
        self.started = time.perf_counter()

    def count(self, path: str, offset: int, size: int) -> None:
        self.sizes.append(size)
        if self.traces:
            os.write(2, f"{time.perf_counter() - self.started:7.3f} {path} {offset} +{size}\n".encode())


@contextlib.contextmanager
def serve(folder: Path, delay: float, traces: bool = False) -> Iterator[DelayedServer]:
    with DelayedServer(folder, delay, traces) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--delay", type=float, default=0.03, help="in seconds")
    parser.add_argument("--trace", action="store_true", help="list the requests on standard error")
    parser.add_argument("folder", type=Path)
    parser.add_argument("command", nargs=argparse.REMAINDER, help="to run; URL/ stands for the folder")
    options = parser.parse_args()
    with serve(options.folder, options.delay, options.trace) as server:
        command = [word.replace("URL/", server.url + "/") for word in options.command]
        subprocess.run(command, stdout=subprocess.DEVNULL, env=plain_environment())
        seconds = time.perf_counter() - server.started
        print(f"{len(server.sizes)} requests, {sum(server.sizes) / 1e6:.1f} MB, {seconds:.2f} s")


def plain_environment() -> dict[str, str]:
    """Ours without its proxies and credentials, so that requests stay on loopback and carry no secret."""
    kept = {name: value for name, value in os.environ.items()
            if not name.lower().endswith("_proxy") and not name.startswith(("AWS_", "H5QUILL_TOKEN"))}
    return {**kept, "NETRC": os.devnull}


if __name__ == "__main__":
    main()
