"""The JSON Schema that editors check a policy file against. Loading checks more than it can."""

from typing import Any

from gateway.policy.calls import CALL_KEYS
from gateway.policy.fields import BY_NAME, FIELDS
from gateway.policy.model import PolicyFile
from gateway.policy.values import COMPARISONS, OPERATORS


def json_schema() -> dict[str, Any]:
    schema = PolicyFile.model_json_schema()
    definitions = schema["$defs"]
    definitions |= _match_definitions()
    for entry in ("Action", "Waiver", "Deny"):
        definitions[entry]["properties"]["match"] = _ref("Match")
    definitions["Content"]["properties"]["when"] = _ref("Match")
    for calls in definitions["Examples"]["properties"].values():
        calls["items"] = _object({key: {} for key in CALL_KEYS}) | {"required": ["tool"]}
    for setting in schema["properties"].values():
        if setting.get("type") == "array":
            setting["type"] = ["array", "null"]  # every entry may be commented out
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _match_definitions() -> dict[str, Any]:
    scalar = {"type": ["string", "number", "boolean"]}
    operands = {
        "in": _ref("Texts"),
        "not_in": _ref("Texts"),
        "equals": scalar,
        "regex": scalar,
        **{name: {"type": ["number", "string"]} for name in COMPARISONS},
        "not": _ref("Value"),
        "present": {"type": ["boolean", "string"]},
    }
    nested = _ref("Arguments") | {"propertyNames": {"not": {"enum": list(OPERATORS)}}}
    fields = {name: _ref("Arguments" if name in BY_NAME else "Value") for name in FIELDS}
    return {
        "Match": _object(fields),
        "Arguments": _object({}) | {"additionalProperties": {"anyOf": [_ref("Value"), nested]}},
        "Value": {"anyOf": [_ref("Texts"), _object({name: operands[name] for name in OPERATORS})]},
        "Texts": {"anyOf": [scalar, {"type": "array", "items": scalar, "minItems": 1}]},
    }


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "additionalProperties": False, "minProperties": 1}


def _ref(name: str) -> dict[str, Any]:
    return {"$ref": f"#/$defs/{name}"}
