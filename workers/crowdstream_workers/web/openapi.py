"""The OpenAPI description, generated from the operations and the types that they take and give."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import Any, TypedDict

import msgspec

from crowdstream.views.paging import Query
from crowdstream_workers.web.operations import Operation, Role

Schema = dict[str, Any]
Parameter = dict[str, Any]

_ABOUT = (
    "Live quality control for crowdsourced labels. Any process answers for any project. Ids can hold any "
    "character, so they go in the query string or the body, never in the path."
)
_TOKENS = {
    "token": "CROWDSTREAM_TOKEN: the whole API.",
    "ingestToken": "CROWDSTREAM_INGEST_TOKEN: posting labels.",
}
_SECURITY: dict[Role, list[str]] = {Role.ANYONE: [], Role.INGEST: list(_TOKENS), Role.OPERATOR: ["token"]}
_ERRORS = {
    400: "A bad parameter or body.",
    401: "No valid token.",
    403: "The ingest token may not do this.",
    404: "No such project, task or worker.",
    413: "The body is too large.",
    503: "A server is down, or the project is moving between processes. Try again.",
}


class Error(TypedDict):
    error: str


def describe(operations: Sequence[Operation]) -> Schema:
    types: list[Any] = [Error, *(each.result for each in operations if not isinstance(each.result, str))]
    for body in filter(None, (each.body for each in operations)):
        types += body.shape if isinstance(body.shape, tuple) else [body.shape]
    found, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    schemas = dict(zip(types, found, strict=True))
    paths: dict[str, Schema] = {}
    for each in operations:
        paths.setdefault(each.path, {})[each.method.lower()] = _operation(each, schemas)
    tokens = {name: {"type": "http", "scheme": "bearer", "description": use} for name, use in _TOKENS.items()}
    return {
        "openapi": "3.1.0",
        "info": {"title": "crowdstream", "version": version("crowdstream"), "description": _ABOUT},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": tokens},
    }


def _operation(operation: Operation, schemas: dict[Any, Schema]) -> Schema:
    def content(shape: Any) -> Schema:
        if isinstance(shape, str):
            return {shape: {"schema": {"type": "string"}}}
        if isinstance(shape, tuple):
            one = [schemas[each] for each in shape]
            return {
                "application/json": {"schema": {"anyOf": [*one, {"type": "array", "items": {"anyOf": one}}]}}
            }
        return {"application/json": {"schema": schemas[shape]}}

    answers = {
        status: (meaning, Error) for status, meaning in _ERRORS.items() if _can_give(operation, status)
    }
    answers |= {
        status: (text, operation.result) for status, text in {200: "Done.", **operation.statuses}.items()
    }
    described = {
        "operationId": operation.name,
        "summary": operation.summary,
        "security": [{token: []} for token in _SECURITY[operation.role]],
        "parameters": list(parameters(operation.query).values()),
        "responses": {
            str(status): {"description": meaning, "content": content(shape)}
            for status, (meaning, shape) in sorted(answers.items())
        },
    }
    if operation.body:
        limit = f"At most {operation.body.most_bytes:,} bytes, as sent and once inflated."
        described["requestBody"] = {
            "required": True,
            "description": limit,
            "content": content(operation.body.shape),
        }
    return described


def _can_give(operation: Operation, status: int) -> bool:
    return operation.role is not Role.ANYONE and (status != 413 or operation.body is not None)


@cache
def parameters(shape: type[Query]) -> dict[str, Parameter]:
    query = msgspec.json.schema(shape)["$defs"][shape.__name__]
    return {
        name: {"name": name, "in": "query", "required": name in query["required"], **_parameter(schema)}
        for name, schema in query["properties"].items()
    }


def _parameter(schema: Schema) -> Schema:
    """A query cannot say null: it leaves the parameter out."""
    if options := schema.pop("anyOf", None):
        del schema["default"]
        schema |= next(option for option in options if option.get("type") != "null")
    return {
        **({"description": schema.pop("description")} if "description" in schema else {}),
        "schema": schema,
    }
