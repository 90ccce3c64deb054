"""Requests stay on loopback, and carry none of the user's credentials."""
import os

import pytest

from delayed_server import plain_environment
from scripted_server import ScriptedServer

for variable in os.environ.keys() - plain_environment().keys():
    del os.environ[variable]
os.environ.update(plain_environment())


@pytest.fixture
def serve(tmp_path):
    """Start a server of `tmp_path`, which calls `before` with each request."""
    servers = []

    def start(before=lambda request: None):
        def script(request):
            before(request)
            request.serve((tmp_path / request.path.partition("?")[0].lstrip("/")).read_bytes())
        servers.append(ScriptedServer(script))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
