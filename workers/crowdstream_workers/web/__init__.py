"""The HTTP server of a live process: probes, the API and the dashboard."""

from crowdstream_workers.web.app import build_app

__all__ = ["build_app"]
