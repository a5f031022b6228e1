"""Host File: image bytes in, a signed URL out."""

import io
from typing import IO, Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from wfstate.files import hosting
from wfstate.rules.file_text import check_file_size, decode_file
from wfstate.rules.images import EXTENSIONS, image_type
from wfstate.rules.limits import DOWNLOAD_URL_MS, SECOND_MS, UPLOAD_URL_MS
from wfstate.rules.problems import InvalidRequest, LimitExceeded, NotFound, UnsupportedImage
from wfstate.rules.text import trim
from wfstate.runner import permissions
from wfstate.runner.call import Call
from wfstate.runner.declaration import Resend, operation
from wfstate.runner.fields import StorageTtl, Text, ValueShape, number
from wfstate.runner.request import WorkflowRequest, WriteRequest


class FileRequest(WriteRequest, WorkflowRequest):
    value_shape: ValueShape = Field("scalar", description="Accepted, and of no effect here.")
    ttl_seconds: StorageTtl | None = Field(None, description="Accepted, and of no effect here.")


class HostFileRequest(FileRequest):
    value: Text | None = Field(None, description="The image, as base64 or a data: URL.")
    upload_id: Text | None = Field(None, description="In place of value: from storage/upload-file.")


class HostFileResponse(TypedDict):
    operation: Literal["hostFile"]
    url: str
    contentType: str
    sizeBytes: int
    expiresAt: int


_ONE_PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGNgaGgAAAGEAQFWjyAjAAAAAElFTkSuQmCC"
)


@operation(
    "storage/host-file",
    needs_write_access=True,
    resend=Resend.ALWAYS,
    permissions=permissions.HOST_FILES,
    example={"value": _ONE_PIXEL},
    takes_file=True,
)
def host_file(call: Call, request: HostFileRequest) -> HostFileResponse:
    """Turn an image into a signed URL that lasts an hour."""
    if request.value is not None and request.upload_id is not None:
        raise InvalidRequest("uploadId", "Send one of value and uploadId, not both.")
    if request.upload_id is not None:
        return _host_upload(call, trim(request.upload_id))
    if request.value is None:
        raise InvalidRequest(
            "value", "value is missing or empty. Send the file as base64, or send an uploadId."
        )
    return _host(call, io.BytesIO(decode_file(request.value)), "value")


def _host_upload(call: Call, upload_id: str) -> HostFileResponse:
    """A valid upload is left for the sweep to remove, so that a resend can host it again."""
    services, name = call.engine.services, hosting.upload_name(call.workflow, upload_id)
    file = services.files().open(name) if hosting.is_current(services, upload_id) else None
    if file is None:
        raise NotFound(
            "This workflow has no such upload. PUT the file to the url from storage/upload-file "
            "first, and host it within two hours."
        )
    try:
        with file:
            return _host(call, file, "uploadId")
    except (InvalidRequest, LimitExceeded, UnsupportedImage):
        services.files().delete([name])
        raise


def _host(call: Call, file: IO[bytes], field: str) -> HostFileResponse:
    size = file.seek(0, io.SEEK_END)
    check_file_size(size, field)
    content_type = image_type(file)
    file.seek(0)
    services = call.engine.services
    name = f"{hosting.HOSTED}/{hosting.new_file_id(services)}.{EXTENSIONS[content_type]}"
    services.files().write(name, file, content_type)
    return HostFileResponse(
        operation="hostFile",
        expiresAt=_url_expiry(call, DOWNLOAD_URL_MS),
        url=services.files().download_url(name, DOWNLOAD_URL_MS // SECOND_MS),
        contentType=content_type,
        sizeBytes=size,
    )


class UploadFileRequest(FileRequest):
    size_bytes: Annotated[int, number("a whole number of bytes", whole=True, minimum=0)] = Field(
        description="The file's exact size.", json_schema_extra={"minimum": 1}
    )


class UploadFileResponse(TypedDict):
    operation: Literal["uploadFile"]
    uploadId: str
    url: str
    expiresAt: int


@operation(
    "storage/upload-file",
    needs_write_access=True,
    resend=Resend.ALWAYS,
    permissions=permissions.ACCEPT_UPLOADS,
    example={"sizeBytes": 8000000},
)
def upload_file(call: Call, request: UploadFileRequest) -> UploadFileResponse:
    """Get a URL to PUT a large image to, and an id to host it by."""
    check_file_size(request.size_bytes, "sizeBytes")
    services = call.engine.services
    upload_id = hosting.new_file_id(services)
    name = hosting.upload_name(call.workflow, upload_id)
    return UploadFileResponse(
        operation="uploadFile",
        uploadId=upload_id,
        expiresAt=_url_expiry(call, UPLOAD_URL_MS),
        url=services.files().upload_url(name, request.size_bytes, UPLOAD_URL_MS // SECOND_MS),
    )


def _url_expiry(call: Call, lifetime: int) -> int:
    """Signatures count whole seconds. Call this before signing, so the URL lasts until then."""
    return call.engine.now() // SECOND_MS * SECOND_MS + lifetime
