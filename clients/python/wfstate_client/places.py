"""The URLs that need no service, `file:PATH` and `memory:`, as people type them."""

import os
import re
from pathlib import Path
from urllib.parse import unquote_to_bytes

from wfstate.rules.text import trim
from wfstate_client.errors import ConfigurationError

MEMORY = "memory:"
_FILE = "file:"
_FORMS = "Write file:/absolute/path, file:relative/path or file:~/path."
# What may follow two slashes: this machine, or the start of a path that cannot be a host's name.
_AFTER_SLASHES = re.compile(r"//(?:localhost(?=/)|(?=/|$|(?:~|\.\.?)(?:/|$)))", re.IGNORECASE)


def is_in_process(url: str) -> bool:
    return trim(url).lower().startswith((_FILE, MEMORY))


def settled(url: str) -> str:
    """One spelling for each place, which means the same in any directory."""
    if folder := folder_in(url):
        return folder.as_uri()
    if trim(url).lower().rstrip("/") != MEMORY:
        raise ConfigurationError("Nothing may follow memory:. To keep state, use file:PATH.")
    return MEMORY


def folder_in(url: str) -> Path | None:
    """None for any other kind of URL. A wrong guess would be a new folder, so none is made."""
    if not (url := trim(url)).lower().startswith(_FILE):
        return None
    path = trim(url[len(_FILE) :])
    if set("?#") & set(path) or path == ":memory:":
        raise ConfigurationError(f"A file: URL names a folder, and takes no options. {_FORMS}")
    if re.search(r"(^|/)\$[\w{]", path):
        raise ConfigurationError("The file: URL has a variable that no shell has filled in.")
    if path.startswith("//"):
        path = _path_of_full_url(path)
    elif re.search(r"%[0-9a-fA-F]{2}", path):
        raise ConfigurationError(
            "The % in the file: URL may be an escape or part of a name. Start the URL with "
            "file:///, and write a percent sign as %25."
        )
    if not path:
        raise ConfigurationError(f"The file: URL names no folder. {_FORMS}")
    try:
        return Path(path).expanduser().resolve()
    except (OSError, RuntimeError, ValueError) as error:
        raise ConfigurationError(f"The file: URL's folder cannot be found: {error}") from None


def _path_of_full_url(text: str) -> str:
    if not (start := _AFTER_SLASHES.match(text)):
        raise ConfigurationError(f"After file://, a name would be another machine's. {_FORMS}")
    path = os.fsdecode(unquote_to_bytes(os.fsencode(text[start.end() :])))
    return re.sub(r"^/(?=[A-Za-z]:)", "", path) if os.name == "nt" else path
