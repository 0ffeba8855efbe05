"""Puts the routes together."""

from __future__ import annotations

from aiohttp import web

from crowdstream_workers.backend import Backend
from crowdstream_workers.metrics import Metrics
from crowdstream_workers.settings import Settings


def build_app(settings: Settings, backend: Backend) -> web.Application:
    async def metrics(request: web.Request) -> web.Response:
        return web.Response(body=backend.render_metrics(), headers={"Content-Type": Metrics.content_type})

    async def health(request: web.Request) -> web.Response:
        return web.json_response({"alive": True})

    async def readiness(request: web.Request) -> web.Response:
        obstacles = backend.obstacles()
        return web.json_response(
            {"ready": not obstacles, "obstacles": obstacles}, status=503 if obstacles else 200
        )

    async def description(request: web.Request) -> web.Response:
        paths = {path: {"get": {"responses": {"200": {"description": "OK"}}}} for path in handlers}
        return web.json_response(
            {"openapi": "3.1.0", "info": {"title": "crowdstream", "version": "1"}, "paths": paths}
        )

    handlers = {"/metrics": metrics, "/healthz": health, "/readyz": readiness, "/openapi.json": description}
    app = web.Application()
    app.add_routes(web.get(path, handler) for path, handler in handlers.items())
    return app
