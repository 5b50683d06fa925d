"""What the MQTT topics carry."""

from functools import cache

from starlette.routing import BaseRoute, Route

from central_hub.web.backend import Backend, json_response
from roadside.messages.asyncapi import asyncapi_document


def routes(backend: Backend) -> list[BaseRoute]:
    document = cache(asyncapi_document)
    return [Route("/api/asyncapi.json", lambda _: json_response(document()))]
