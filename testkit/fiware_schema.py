"""Checks an entity against FIWARE's schema, and for what that schema lets through."""

import json
import re
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator
from referencing import Registry
from referencing.jsonschema import DRAFT202012

from testkit.harness import DATA

_COMMON = "https://smart-data-models.github.io/data-models/common-schema.json"
_UTC = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ"


def faults_of(entity: dict[str, Any]) -> list[str]:
    schema, common = _read("TrafficFlowObserved.schema.json"), _read("common-schema.json")
    registry = Registry().with_resource(_COMMON, DRAFT202012.create_resource(common))
    errors = Draft202012Validator(schema, registry=registry).iter_errors(entity)
    faults = [error.message for error in errors]
    shared = (common["definitions"][name] for name in ("GSMA-Commons", "Location-Commons"))
    keys = {key for part in (*shared, schema["allOf"][-1]) for key in part["properties"]}
    faults += [f"{key} is not in the model" for key in entity.keys() - keys]
    interval = f"{entity['dateObservedFrom']}/{entity['dateObservedTo']}"
    if entity["dateObserved"] != interval or not re.fullmatch(f"{_UTC}/{_UTC}", interval):
        faults.append(f"{entity['dateObserved']} is not {interval}, in UTC")
    return faults


@cache
def _read(name: str) -> Any:
    return json.loads((DATA / "schemas" / "fiware" / name).read_text(encoding="utf-8"))
