"""A loopback TCP proxy that can lose a reply."""

import socket
import threading
from contextlib import suppress


class LossyProxy:
    def __init__(self, port):
        self._target = ("127.0.0.1", port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._marker = None
        self.dropped = threading.Event()
        threading.Thread(target=self._accept, daemon=True).start()

    def drop_reply_to(self, marker):
        """The next request with these bytes in it is delivered, and its connection closed at the reply."""
        self.dropped.clear()
        self._marker = marker

    def close(self):
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=self._listener.accept()[:1], daemon=True).start()

    def _serve(self, client):
        doomed = threading.Event()

        def requests():
            with suppress(OSError):
                while data := client.recv(65536):
                    if self._marker and self._marker in data:
                        self._marker = None
                        doomed.set()
                    server.sendall(data)
                server.shutdown(socket.SHUT_RDWR)

        with client, suppress(OSError), socket.create_connection(self._target) as server:
            threading.Thread(target=requests, daemon=True).start()
            while (data := server.recv(65536)) and not doomed.is_set():
                client.sendall(data)
            if doomed.is_set():
                self.dropped.set()
            client.shutdown(socket.SHUT_RDWR)
