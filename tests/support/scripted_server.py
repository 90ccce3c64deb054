"""An HTTP server on loopback that serves ranges of one file, with faults on demand."""
import http.server
import ssl
import threading
import time


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def do_GET(self):
        with self.server.lock:
            self.server.requests.append((self.path, self.headers))
            self.number = len(self.server.requests)
        self.first, self.last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        self.server.script(self)

    def linger(self, seconds):
        """Take time over the request, and return how many were being held at once when it came."""
        with self.server.lock:
            self.server.held += 1
            held = self.server.held
        time.sleep(seconds)
        with self.server.lock:
            self.server.held -= 1
        return held

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def serve(self, data, shift=0, most=None, dropped=0, total=None, **headers):
        """Send the range asked for: moved by `shift`, or only its first `most` bytes, or with the
        connection closed `dropped` bytes before its end."""
        first = self.first + shift
        body = data[first:self.last + shift + 1][:most]
        self.close_connection = dropped > 0
        self.reply(206, body[:len(body) - dropped], Content_Length=len(body),
                   Content_Range=f"bytes {first}-{first + len(body) - 1}/{total or len(data)}", **headers)

    def stall(self):
        """Say no more until the client hangs up."""
        self.connection.settimeout(60)
        self.rfile.read(1)
        self.hang_up()

    def hang_up(self):
        self.close_connection = True


class ScriptedServer(http.server.ThreadingHTTPServer):
    """`script` is called with the Handler of each request. `requests` lists their paths and headers."""

    request_queue_size = 128

    def __init__(self, script, key_and_certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.requests = script, []
        self.lock, self.held = threading.Lock(), 0
        self.url = f"{'https' if key_and_certificate else 'http'}://127.0.0.1:{self.server_port}"
        if key_and_certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(key_and_certificate)
            # Each connection shakes hands in its own thread, so that a silent client holds up no other.
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        """A client may hang up on a reply that it does not want."""

    def stop(self):
        self.shutdown()
        self.server_close()
