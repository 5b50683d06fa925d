"""The AsyncAPI 3.0 document, made from whatever message types there are."""

import importlib
import inspect
import pkgutil
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core.core_schema import TupleSchema

import roadside.messages
from roadside.messages.message import Message


def message_types() -> Iterator[type[Message]]:
    for found in pkgutil.iter_modules(roadside.messages.__path__, "roadside.messages."):
        for _, kind in inspect.getmembers(importlib.import_module(found.name), inspect.isclass):
            if kind.__module__ == found.name and issubclass(kind, Message) and kind is not Message:
                yield kind


def asyncapi_document() -> dict[str, Any]:
    kinds = {kind.__name__: kind for kind in message_types()}
    payloads, schemas = models_json_schema(
        [(kind, "serialization") for kind in kinds.values()],
        ref_template="#/components/schemas/{model}",
        schema_generator=_Draft7,
    )
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "passby",
            "version": version("passby"),
            "description": "All that a subscriber can receive of a site, over MQTT 3.1.1.",
        },
        "defaultContentType": "application/json",
        "channels": {
            name: _channel(kind, payloads[kind, "serialization"]) for name, kind in kinds.items()
        },
        "operations": {f"receive{name}": _operation(kind) for name, kind in kinds.items()},
        "components": {"schemas": schemas["$defs"]},
    }


class _Draft7(GenerateJsonSchema):
    """AsyncAPI builds on draft 7, which spells a tuple otherwise than pydantic does."""

    def tuple_schema(self, schema: TupleSchema) -> JsonSchemaValue:
        spelt = super().tuple_schema(schema)
        if "prefixItems" in spelt:
            spelt["items"] = spelt.pop("prefixItems")
        return spelt


def _channel(kind: type[Message], payload: JsonSchemaValue) -> dict[str, Any]:
    address = kind.topic_for("{site}", "{node}")
    return {
        "address": address,
        "description": inspect.getdoc(kind),
        "parameters": {
            name: {"description": f"The {name}'s id in the site file."}
            for name in ("site", "node")
            if f"{{{name}}}" in address
        },
        "messages": {kind.__name__: {"payload": payload}},
    }


def _operation(kind: type[Message]) -> dict[str, Any]:
    return {
        "action": "receive",
        "channel": {"$ref": f"#/channels/{kind.__name__}"},
        "bindings": {"mqtt": {"qos": 1, "retain": kind.RETAINED, "bindingVersion": "0.2.0"}},
    }
