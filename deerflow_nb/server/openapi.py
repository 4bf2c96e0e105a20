"""The OpenAPI document, made from the route table. `python -m deerflow_nb.server.openapi` prints it."""

import inspect
import json
from importlib.metadata import version
from typing import Any, TypedDict

import msgspec

from deerflow_nb.server.route import PREFIX, Route
from deerflow_nb.server.routes import ROUTES

Json = dict[str, Any]

_TEXT = {"type": "string"}
_STREAMS = {
    "events": "Server-sent events. Each has the `id`, the type and the `data` of a RunEvent. The last is "
    "`end`, with the run's `status`. Resume with the header Last-Event-ID.",
    "changes": "Server-sent events. Each is `runs`, with a RunList: one at once, then one for each change.",
}
_PLACE = {
    "notebook": "The notebook whose settings, project, skills and memory apply, from the server's root.",
    "folder": "In place of a notebook. By default it is the server's root.",
}


class Problem(TypedDict):
    message: str
    error: str


def document(base_url: str = "/") -> Json:
    shapes = [Problem, *(route.result for route in ROUTES if route.sends != "file")]
    shapes += [route.request for route in ROUTES]
    found, components = msgspec.json.schema_components(shapes, ref_template="#/components/schemas/{name}")
    schemas = dict(zip(shapes, found, strict=True))
    paths: dict[str, Json] = {}
    for route in ROUTES:
        paths.setdefault(f"/{route.path}", {})[route.verb.lower()] = _operation(route, schemas, components)
    return {
        "openapi": "3.1.0",
        "info": {"title": "DeerFlow for Jupyter", "version": version("deerflow-nb")},
        "servers": [{"url": f"{base_url}{PREFIX}"}],
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": components,
            "parameters": {
                name: {"name": name, "in": "query", "description": text, "schema": _TEXT}
                for name, text in _PLACE.items()
            },
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer", "description": "Jupyter's."}},
        },
    }


def _operation(route: Route, schemas: dict[Any, Json], components: Json) -> Json:
    parameters: list[Json] = [_parameter(name, "path", _TEXT, True) for name in route.in_path]
    operation: Json = {
        "operationId": route.name,
        "tags": [route.resource.partition(":")[2]],
        "description": f"{inspect.getdoc(route.function) or ''} Calls `{route.method}`.".strip(),
        "x-authorization": {"action": route.action, "resource": route.resource},
        "parameters": parameters,
        "responses": _success(route, schemas) | {"default": _json("A refusal.", schemas[Problem])},
    }
    if route.takes_json and route.request.__struct_fields__:
        required = bool(components[route.request.__name__].get("required"))
        operation["requestBody"] = _json("The method's arguments.", schemas[route.request])
        operation["requestBody"]["required"] = required
    else:
        query = components.pop(route.request.__name__)
        for name, schema in query["properties"].items():
            parameters.append(_parameter(name, "query", schema, name in query.get("required", ())))
    if route.upload:
        parameters.append(_parameter("filename", "query", _TEXT, True))
        limit = "One file, of at most `max_upload_bytes` (see /setup)."
        operation["requestBody"] = {"description": limit, "content": {"application/octet-stream": {}}}
    parameters += [{"$ref": f"#/components/parameters/{name}"} for name in _PLACE]
    return operation


def _success(route: Route, schemas: dict[Any, Json]) -> Json:
    if route.sends == "file":
        return {"200": {"description": "The file.", "content": {"*/*": {}}}}
    if route.sends != "json":
        return {"200": {"description": _STREAMS[route.sends], "content": {"text/event-stream": {}}}}
    if route.result is type(None):
        return {"204": {"description": "Done."}}
    schema = schemas[route.result]  # where the method gives None, the route gives 404
    present = next(choice for choice in schema.get("anyOf", [schema]) if choice != {"type": "null"})
    return {"200": _json("The method's result.", present)}


def _parameter(name: str, place: str, schema: Json, required: bool) -> Json:
    return {"name": name, "in": place, "required": required, "schema": schema}


def _json(description: str, schema: Json) -> Json:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


if __name__ == "__main__":
    print(json.dumps(document(), indent=1))
