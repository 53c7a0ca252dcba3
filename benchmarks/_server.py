"""`evenface serve` in a process of its own, on a free loopback port."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from threading import Thread


@contextmanager
def running_server(*options, **environment):
    """The process and its port."""
    command = [sys.executable, "-m", "evenface", "serve", "--port", "0", *map(str, options)]
    environment = os.environ | {"EVENFACE_TOKEN": ""} | environment
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            for line in process.stderr:
                if address := re.search(r"http://127\.0\.0\.1:(\d+)", line):
                    break
                sys.stderr.write(line)
            else:
                sys.exit("The server didn't start.")
            Thread(target=sys.stderr.writelines, args=(process.stderr,), daemon=True).start()
            yield process, int(address[1])
        finally:
            process.terminate()
