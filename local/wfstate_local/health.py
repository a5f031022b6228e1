"""The image's health check. It fails unless the service on the data folder answers."""

import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

from wfstate_local.data_folder import DataFolder

_PATIENCE_SECONDS = 4


def check(folder: DataFolder) -> None:
    # Unlike urllib, this ignores the proxy that Docker may name in the container's variables.
    address = urlsplit(folder.url.read_text().strip()).netloc
    connection = HTTPConnection(address, timeout=_PATIENCE_SECONDS)
    connection.request("GET", "/v1/health")
    if (status := connection.getresponse().status) != 200:
        sys.exit(f"The service answered with HTTP {status}.")


if __name__ == "__main__":
    check(DataFolder.default())
