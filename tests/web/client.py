"""The scoring page's requests, without a browser."""

import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit


class Client:
    """One page's talk with the server."""

    def __init__(self, address):
        self.address, self.base = urlsplit(address), "/api/sessions"
        self.base += "/" + self.ask("POST")

    def ask(self, method, path="", body=None, *, status=200, **headers):
        headers = {"Authorization": f"Bearer {self.address.fragment}"} | headers
        if isinstance(body, dict):
            body, headers["Content-Type"] = json.dumps(body), "application/json"
        with closing(HTTPConnection(self.address.netloc, timeout=120)) as connection:
            connection.request(method, self.base + path, body, headers)
            response = connection.getresponse()
            answer = json.load(response)
        assert response.status == status, answer
        return answer

    def put(self, name, content, **options):
        return self.ask("PUT", f"/files?{urlencode({'name': name})}", content, **options)

    def upload(self, paths):
        for path in paths:
            self.put(path.name, path.read_bytes())
        return self.ask("GET")

    def result(self):
        return self.ask("GET")["probability"], self.ask("GET", "/report")
