"""Where the server listens, and its limits."""

from dataclasses import dataclass, field
from ipaddress import ip_address

from evenface.support.errors import UsageError

SHORTEST_TOKEN = 8


@dataclass(frozen=True)
class ServerSettings:
    host: str = "127.0.0.1"
    port: int = 8000
    token: str | None = field(default=None, repr=False)
    max_upload_mb: float = 500
    queue: int = 32
    """How many files may be uploading, waiting or being scanned at once."""
    stall_seconds: float = 30
    """How long an upload may send nothing before it loses its place."""

    def __post_init__(self) -> None:
        if self.token is None and not is_loopback(self.host):
            raise UsageError(
                f"Other machines could reach {self.host or 'every address'}, so it needs a token. "
                "Set EVENFACE_TOKEN to a long random secret, or leave out --host."
            )
        if self.token is not None and not (
            len(self.token) >= SHORTEST_TOKEN and all("!" <= character <= "~" for character in self.token)
        ):
            raise UsageError(f"The token must be at least {SHORTEST_TOKEN} ASCII characters, without spaces.")
        if not 0 <= self.port < 2**16:
            raise UsageError(f"There is no port {self.port}.")
        if not (self.max_upload_mb > 0 and self.queue > 0):
            raise UsageError("The upload limit and the queue's length must be above 0.")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
