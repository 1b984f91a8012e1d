"""Adding to the OpenAPI document what FastAPI cannot see: the gate, and that failures are problem JSON."""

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


class DescribedApi(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        if "security" in document:  # FastAPI caches the document, so it is completed once
            return document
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
        return document
