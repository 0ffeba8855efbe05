"""A request's query and body, checked and bounded."""

from __future__ import annotations

import asyncio
import zlib
from typing import Any, TypeVar

import msgspec
from aiohttp import HttpVersion11, web

from crowdstream.views.paging import Query
from crowdstream_workers.web.operations import Refused

BODY_SECONDS = 30
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS

_Shape = TypeVar("_Shape")


def read_query(request: web.Request, shape: type[Query]) -> Query:
    """A field whose default is a tuple may be repeated."""
    fields = dict(zip(shape.__struct_fields__[::-1], shape.__struct_defaults__[::-1], strict=False))
    given: dict[str, Any] = {}
    for name in request.query:
        values = request.query.getall(name)
        if name not in shape.__struct_fields__:
            known = ", ".join(shape.__struct_fields__) or "none"
            raise Refused(400, f"unknown parameter {name[:40]!r}; the parameters are {known}")
        if len(values) > 1 and fields.get(name) != ():
            raise Refused(400, f"{name} is given more than once")
        given[name] = values if fields.get(name) == () else values[0]
    try:
        return msgspec.convert(msgspec.json.decode(msgspec.json.encode(given)), shape, strict=False)
    except UnicodeError:
        raise Refused(400, "the query is not valid UTF-8") from None
    except msgspec.ValidationError as error:
        raise Refused(400, f"bad parameter: {_plain(error)}; /openapi.json lists what is allowed") from None


async def read_body(request: web.Request, most_bytes: int) -> bytes:
    """At most `most_bytes`, both as sent and once inflated."""
    encoding = request.headers.get("Content-Encoding", "identity").strip().lower()
    if encoding not in ("identity", "gzip", "deflate"):
        raise Refused(415, "send the body plain, or with the Content-Encoding gzip or deflate")
    if (request.content_length or 0) > most_bytes:
        raise _too_large(most_bytes)
    if request.version >= HttpVersion11 and request.headers.get("Expect", "").lower() == "100-continue":
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        request.writer.output_size = 0
    body = await _receive(request, most_bytes)
    return body if encoding == "identity" else _inflate(body, most_bytes)


def decode(body: bytes, shape: type[_Shape]) -> _Shape:
    try:
        return msgspec.json.decode(body, type=shape)
    except (ValueError, RecursionError) as error:
        raise Refused(400, f"bad body: {_plain(error)}") from None


async def _receive(request: web.Request, most_bytes: int) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.content.iter_any():
                body += chunk
                if len(body) > most_bytes:
                    raise _too_large(most_bytes)
    except TimeoutError:
        raise Refused(408, f"the body did not arrive within {BODY_SECONDS} seconds") from None
    except (ConnectionError, web.RequestPayloadError):
        raise Refused(400, "the body was cut short") from None
    return bytes(body)


def _inflate(packed: bytes, most_bytes: int) -> bytes:
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
    try:
        body = inflater.decompress(packed, most_bytes + 1)
    except zlib.error:
        raise Refused(400, "the body is not compressed as its Content-Encoding says") from None
    if len(body) > most_bytes:
        raise _too_large(most_bytes)
    if not inflater.eof or inflater.unused_data:
        raise Refused(400, "the body must be exactly one whole compressed stream")
    return body


def _too_large(most_bytes: int) -> Refused:
    return Refused(413, f"the body is over the limit of {most_bytes:,} bytes; send less at a time")


def _plain(error: Exception) -> str:
    return str(error).replace(" - at `$.", " at `")[:300]
