"""The Files port: what S3 and a folder must both provide. Failures raise `Unavailable`."""

from collections.abc import Iterator, Sequence
from typing import IO, Protocol


class Files(Protocol):
    def write(self, name: str, data: bytes | IO[bytes], content_type: str) -> None:
        """If `data` is an open file, it must be positioned at its start."""

    def open(self, name: str) -> IO[bytes] | None:
        """A seekable file that no later write changes, or None. The caller closes it."""

    def delete(self, names: Sequence[str]) -> None:
        """Remove up to 1,000 files. It is not an error if one is already gone."""

    def names(self, folder: str) -> Iterator[str]:
        """The full names of a folder's files, in ascending order."""

    def download_url(self, name: str, seconds: int) -> str: ...

    def upload_url(self, name: str, size: int, seconds: int) -> str:
        """A URL that takes a PUT of exactly `size` bytes."""
