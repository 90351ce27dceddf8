"""A web server on loopback that sends parts of one file, and counts what it sends."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, data = self.server, self.server.data
        if self.path == "/moved":
            server.ticket += 1
            return self._answer(307, b"", Location=f"/map?ticket={server.ticket}")
        if not self.path.startswith("/map"):
            return self._answer(404, b"")
        if "ticket=" in self.path and not self.path.endswith(f"={server.ticket}"):
            return self._answer(403, b"")
        if self.command == "GET" and server.failures:
            server.failures -= 1
            return self._answer(server.status, b"")
        if not server.ranges or "Range" not in self.headers:
            return self._answer(200, data)
        start, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        server.ticket += 1
        return self._answer(206, data[start : last + 1], **{"Content-Range": f"bytes {start}-{last}/{len(data)}"})

    do_HEAD = do_GET

    def _answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.server.sent += len(body)
            with suppress(ConnectionError):
                self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving(path, ranges=True, failures=0, status=503):
    """The file is at `server.url + "/map"`, to which `/moved` redirects with a ticket that serves once."""
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.data, server.ranges, server.failures, server.sent = path.read_bytes(), ranges, failures, 0
        server.status, server.ticket = status, 0
        server.url = f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
