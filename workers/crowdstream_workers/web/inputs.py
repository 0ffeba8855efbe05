"""A request's query and body, checked and bounded."""

from __future__ import annotations

import asyncio
import zlib
from typing import TypeVar

import msgspec
from aiohttp import HttpVersion11, web

from crowdstream.views.paging import Query
from crowdstream_workers.web.openapi import Parameter, parameters
from crowdstream_workers.web.operations import Refused

BODY_SECONDS = 30
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS

_Shape = TypeVar("_Shape")


def read_query(request: web.Request, shape: type[Query]) -> Query:
    known = parameters(shape)
    given = {name: _value(name, request.query.getall(name), known) for name in request.query}
    try:
        return msgspec.convert(given, shape, strict=False)
    except msgspec.ValidationError as error:
        raise Refused(400, f"bad parameter: {_plain(error)}") from None


def _value(name: str, texts: list[str], known: dict[str, Parameter]) -> str | list[str]:
    if name not in known:
        raise Refused(400, f"unknown parameter {name[:40]!r}; the parameters are {', '.join(known)}")
    schema = known[name]["schema"]
    if not (repeats := schema.get("type") == "array") and len(texts) > 1:
        raise Refused(400, f"{name} is given more than once")
    if (choices := schema.get("items", schema).get("enum")) and not set(texts) <= set(choices):
        raise Refused(400, f"{name} must be one of {', '.join(choices)}")
    try:
        "".join(texts).encode()
    except UnicodeEncodeError:
        raise Refused(400, f"{name} is not valid UTF-8") from None
    return texts if repeats else texts[0]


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
