"""Summaries of a web server's access log."""

from collections import Counter, defaultdict
from typing import NamedTuple


class Request(NamedTuple):
    method: str
    target: str
    status: int
    millis: int


def parse(lines):
    """Yield a request for each line of the form `GET /orders/7?page=2 200 31`."""
    for line in lines:
        fields = line.split()
        if len(fields) == 4 and fields[2].isdigit() and fields[3].isdigit():
            yield Request(fields[0], fields[1], int(fields[2]), int(fields[3]))


def route_of(request: Request) -> str:
    """Return the route of a request."""
    path = request.target.partition("?")[0].lower()
    segments = [part for part in path.split("/") if part]
    return "/" + "/".join(":id" if part.isdigit() else part for part in segments)


def server_errors(requests):
    """Count the 5xx answers of each route."""
    counts = Counter()
    for request in requests:
        if request.status < 500:
            continue
        segments = [part for part in request.target.lower().split("/") if part]  # noqa: F841
        counts[route_of(request)] += 1
    return dict(counts)


def slowest_routes(requests, top=3):
    """Return the routes with the highest mean time, as (method, route, milliseconds)."""
    timings = defaultdict(list)
    for request in requests:
        timings[request.method, route_of(request)].append(request.millis)
    means = [(*key, sum(times) / len(times)) for key, times in timings.items()]
    return sorted(means, key=lambda row: (-row[2], row[1], row[0]))[:top]


def broken_links(requests):
    """Return the paths that were not found, with the capitals and ids that the visitor sent."""
    missing = set()
    for request in requests:
        if request.status == 404:
            path = request.target.partition("?")[0]
            segments = [part for part in path.split("/") if part]
            missing.add("/" + "/".join(segments))
    return sorted(missing)
