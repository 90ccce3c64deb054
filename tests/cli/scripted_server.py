"""An HTTP server on loopback that serves ranges of one file, with faults on demand."""
import http.server
import ssl
import threading


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        self.number = len(self.server.requests)
        self.server.script(self)

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def serve(self, data, shift=0, missing=0, dropped=0, **headers):
        """Send the range asked for: moved by `shift`, without its last `missing` bytes, or with the
        connection closed `dropped` bytes before its end."""
        first, last = (int(n) + shift for n in self.headers["Range"].removeprefix("bytes=").split("-"))
        body = data[first:min(last + 1, len(data)) - missing]
        self.close_connection = dropped > 0
        self.reply(206, body[:len(body) - dropped], Content_Length=len(body),
                   Content_Range=f"bytes {first}-{first + len(body) - 1}/{len(data)}", **headers)

    def hang_up(self):
        self.close_connection = True


class ScriptedServer(http.server.ThreadingHTTPServer):
    """`script` is called with the Handler of each request. `requests` lists their paths and headers."""

    def __init__(self, script, key_and_certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.requests = script, []
        self.url = f"{'https' if key_and_certificate else 'http'}://127.0.0.1:{self.server_port}"
        if key_and_certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(key_and_certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        """A client may hang up on a reply that it does not want."""

    def stop(self):
        self.shutdown()
        self.server_close()
