"""The real server, on a free loopback port, in a thread."""

import time
from contextlib import contextmanager
from threading import Thread

import httpx

from evenface.model.model import Model
from evenface.scanning.measuring import ScanSettings
from evenface.server.app import create_app
from evenface.server.listening import address_of, create_server, listen
from evenface.server.settings import ServerSettings


@contextmanager
def serving(model, **options):
    """A client of a server for `model`."""
    settings = ServerSettings(port=0, **options)
    server = create_server(create_app(Model.open(model), ScanSettings(), settings))
    with listen(settings) as listener:
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=address_of(listener), timeout=120, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
