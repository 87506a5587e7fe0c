"""Routes: which way through a level a path went. docs/routes.md explains the construction."""

from obbydsl.routes.labeller import RouteLabeller
from obbydsl.routes.links import TooDenseError
from obbydsl.routes.route import RouteLabel, effective_routes
from obbydsl.routes.tracker import RouteTracker

__all__ = ["RouteLabel", "RouteLabeller", "RouteTracker", "TooDenseError", "effective_routes"]
