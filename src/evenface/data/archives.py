"""Pictures inside tar archives. They are read in place: nothing is unpacked, so no member's name is ever written."""

import lzma
import tarfile
import zlib
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from evenface.support.errors import EvenfaceError

SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
MEMBER_BYTES = 256 * 2**20
HEADER_BYTES = 2**20
MEMBERS = 3_000_000
GROWTH = 50
"""An archive may unpack to this many times its size, plus one largest member. Pictures barely compress."""
DAMAGE = (tarfile.TarError, EOFError, OSError, zlib.error, lzma.LZMAError, ValueError, RecursionError)


class Member(NamedTuple):
    archive: str
    offset: int
    size: int


class ArchiveTooLarge(EvenfaceError):
    pass


class _Header(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            # Left alone, tarfile takes a cut or damaged header for the archive's end.
            raise tarfile.ReadError(str(error)) from None

    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        # The hook that tarfile offers subclasses. It runs before a long name or other extension is read whole.
        limit = MEMBER_BYTES if self.isreg() else HEADER_BYTES
        if not 0 <= self.size <= limit:
            raise ArchiveTooLarge(f"One of its entries is over the limit of {limit // 2**20} MB.")
        return super()._proc_member(archive)  # type: ignore[misc]


def list_members(path: str) -> tuple[dict[str, Member], str]:
    """The archive's plain files by name and, if it is damaged, why the list stops. Links are never followed."""
    members: dict[str, Member] = {}
    try:
        limit = GROWTH * Path(path).stat().st_size + MEMBER_BYTES
        with tarfile.open(path, tarinfo=_Header) as archive:
            for count, entry in enumerate(archive, 1):
                if count > MEMBERS or entry.size > MEMBER_BYTES or archive.offset > limit:
                    raise ArchiveTooLarge(
                        f"It holds over {MEMBERS:,} entries, a file over {MEMBER_BYTES // 2**20} MB, "
                        f"or over {GROWTH} times its own size."
                    )
                parts = [part for part in entry.name.replace("\\", "/").split("/") if part not in ("", ".")]
                usable = entry.name.isprintable() and not any(part.startswith(".") for part in parts)
                if usable and entry.isreg() and not entry.issparse():
                    members["/".join(parts)] = Member(path, entry.offset_data, entry.size)
    except DAMAGE as error:
        return members, f"It is damaged or not a tar archive ({str(error).splitlines()[0]})"
    return members, ""


class MemberReader(ExitStack):
    """Reads members quickly when they are asked for in the order that they are stored."""

    _path = ""

    def read(self, member: Member) -> bytes:
        """The member's bytes, or fewer if the archive breaks off."""
        try:
            if member.archive != self._path:
                self.close()
                self._file = self.enter_context(tarfile.open(member.archive)).fileobj  # noqa: SIM115
                self._path = member.archive
            self._file.seek(member.offset)
            return self._file.read(member.size)
        except DAMAGE:
            self._path = ""
            return b""
