"""The Files port on S3."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from typing import IO, TYPE_CHECKING, TypeVar

from botocore.exceptions import BotoCoreError, ClientError

from wfstate.rules.images import SVG
from wfstate.rules.problems import Unavailable

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

T = TypeVar("T")

# Hosting an upload makes two calls, and must answer within the function's 29 seconds.
MOST_SECONDS = 12


class S3Files:
    def __init__(
        self, client: "S3Client", bucket: str, most_seconds: float | None = MOST_SECONDS
    ) -> None:
        self._client = client
        self._bucket = bucket
        self._most_seconds = most_seconds

    def write(self, name: str, data: bytes | IO[bytes], content_type: str) -> None:
        self._in_time(
            lambda: self._client.put_object(
                Bucket=self._bucket,
                Key=name,
                Body=data,
                ContentType=content_type,
                # S3 cannot send a content security policy, so an SVG is served as an attachment. It
                # still shows in an <img>, but it runs no script.
                ContentDisposition="attachment" if content_type == SVG else "inline",
            )
        )

    def open(self, name: str) -> IO[bytes] | None:
        with _reaching_s3(), ExitStack() as unless_returned:
            copy = unless_returned.enter_context(tempfile.TemporaryFile())
            if not self._in_time(lambda: self._download(name, copy)):
                return None
            copy.seek(0)
            unless_returned.pop_all()
            return copy

    def delete(self, names: Sequence[str]) -> None:
        reply = self._in_time(
            lambda: self._client.delete_objects(
                Bucket=self._bucket,
                Delete={"Objects": [{"Key": name} for name in names], "Quiet": True},
            )
        )
        if errors := reply.get("Errors"):
            raise Unavailable from OSError(f"{len(errors)} deletes failed: {errors[0].get('Code')}")

    def names(self, folder: str) -> Iterator[str]:
        pages = self._client.get_paginator("list_objects_v2")
        with _reaching_s3():
            for page in pages.paginate(Bucket=self._bucket, Prefix=f"{folder}/"):
                yield from (listed["Key"] for listed in page.get("Contents", []))

    def download_url(self, name: str, seconds: int) -> str:
        return self._presign("get_object", seconds, Key=name)

    def upload_url(self, name: str, size: int, seconds: int) -> str:
        return self._presign("put_object", seconds, Key=name, ContentLength=size)

    def _download(self, name: str, copy: IO[bytes]) -> bool:
        try:
            reply = self._client.get_object(Bucket=self._bucket, Key=name)
        except self._client.exceptions.NoSuchKey:
            return False
        with closing(reply["Body"]) as body:
            shutil.copyfileobj(body, copy)
        return True

    def _in_time(self, call: Callable[[], T]) -> T:
        """Limit the whole time of a call, and leave one that overruns to end by itself.

        The SDK's timeouts limit each silence, but not its retries or a very slow transfer.
        """
        thread = ThreadPoolExecutor(1)
        try:
            with _reaching_s3():
                return thread.submit(call).result(self._most_seconds)
        finally:
            thread.shutdown(wait=False)

    def _presign(self, method: str, seconds: int, **parameters: object) -> str:
        with _reaching_s3():
            return self._client.generate_presigned_url(
                method, {"Bucket": self._bucket, **parameters}, seconds
            )


@contextmanager
def _reaching_s3() -> Iterator[None]:
    # A write that may have landed is also reported as unavailable. That is safe because nobody has
    # the file's URL, and the sweep removes it.
    try:
        yield
    except (BotoCoreError, ClientError, OSError) as error:
        raise Unavailable from error
