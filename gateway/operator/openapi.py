"""What FastAPI cannot see from the routes: the gate in front of them, and that failures are problem JSON."""

from typing import Any

from fastapi import FastAPI

from gateway.base.web.problem import PROBLEM_SCHEMA

_BEARER = {
    "type": "http",
    "scheme": "bearer",
    "bearerFormat": "JWT",
    "description": "An operator's token, unless the route names another role.",
}
_FAILURES = {
    "401": "The token is missing, expired or revoked.",
    "403": "The token has another role, or the request came from another site.",
    "default": "Any other failure. With a 4xx, nothing was changed.",
}
_INVALID = "A parameter or the body is not valid."
_HEALTH = {
    "summary": "Health",
    "operationId": "health",
    "security": [],
    "responses": {
        "200": {"description": "It answers.", "content": {"application/json": {"schema": {"type": "object"}}}}
    },
}


def describe(app: FastAPI) -> None:
    """Call it once the routes are in. The document is made when it is first asked for."""
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        document = generate()
        if "security" not in document:  # FastAPI keeps the one that it made
            _complete(document)
        return document

    app.openapi = openapi  # type: ignore[method-assign]


def _complete(document: dict[str, Any]) -> None:
    schemas = document["components"]["schemas"]
    for never_sent in ("HTTPValidationError", "ValidationError"):
        schemas.pop(never_sent, None)
    schemas["Problem"] = PROBLEM_SCHEMA
    document["components"]["securitySchemes"] = {"bearer": _BEARER}
    document["security"] = [{"bearer": []}]
    problem = {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for path in document["paths"].values():
        for operation in path.values():
            replies = operation["responses"]
            for status, meaning in (_FAILURES | ({"422": _INVALID} if "422" in replies else {})).items():
                replies[status] = {"description": meaning, "content": problem}
    document["paths"]["/healthz"] = {"get": _HEALTH}
