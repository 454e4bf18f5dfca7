"""Building the JSON Schemas that a model is given, for tools and for distillation."""

from typing import Any

Schema = dict[str, Any]


def record(required: list[str], **properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": required}


def field(type: str, description: str = "", **more: Any) -> Schema:
    return {"type": type, **({"description": description} if description else {}), **more}


def strings(description: str = "") -> Schema:
    return field("array", description, items=field("string"))


def strict(schema: Schema) -> Schema:
    """A copy for OpenAI's strict mode: each object requires all its fields, and allows no other."""
    if schema["type"] == "array":
        return {**schema, "items": strict(schema["items"])}
    if schema["type"] == "object":
        fields = {name: strict(inner) for name, inner in schema["properties"].items()}
        return {**schema, **record(list(fields), **fields), "additionalProperties": False}
    return dict(schema)
