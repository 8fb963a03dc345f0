import pytest
import traffic
from traffic import Request


def get(target, status=200, millis=1):
    return Request("GET", target, status, millis)


@pytest.mark.parametrize(
    ("target", "route"),
    [
        ("/", "/"),
        ("", "/"),
        ("/?next=/home/3", "/"),
        ("/Users/12/posts/007/", "/users/:id/posts/:id"),
        ("/api//v2///items", "/api/v2/items"),
        ("/items/12a/-3", "/items/12a/-3"),
        ("/search?q=why?&page=2", "/search"),
    ],
)
def test_a_target_becomes_its_route(target, route):
    assert traffic.route_of(get(target)) == route


def test_errors_start_at_500_and_merge_across_spellings():
    requests = [get("/a/1", 499), get("/a/2", 500), get("/A//3/?x=1", 502)]
    assert traffic.server_errors(requests) == {"/a/:id": 2}


def test_timings_merge_across_spellings_but_not_across_methods():
    requests = [get("/a/1", millis=10), get("/A//2", millis=21), Request("PUT", "/a/3", 200, 40)]
    assert traffic.slowest_routes(requests) == [("PUT", "/a/:id", 40), ("GET", "/a/:id", 15.5)]


def test_equally_slow_routes_are_in_alphabetical_order():
    rows = traffic.slowest_routes([get("/d"), get("/b"), get("/c"), get("/a")])
    assert [route for _, route, _ in rows] == ["/a", "/b", "/c"]


def test_broken_links_keep_their_capitals_and_ids():
    assert traffic.broken_links([get("/Docs//42/?from=mail", 404)]) == ["/Docs/42"]
