from traffic import broken_links, parse, server_errors, slowest_routes

LOG = [
    "GET /orders/7?page=2 200 30",
    "GET /orders/8 500 90",
    "POST /Login/ 503 10",
    "GET /Old/page 404 2",
    "-- log rotated --",
]


def test_errors_are_counted_by_route():
    assert server_errors(parse(LOG)) == {"/orders/:id": 1, "/login": 1}


def test_the_slowest_route_comes_first():
    assert slowest_routes(parse(LOG), top=1) == [("GET", "/orders/:id", 60)]


def test_broken_links_are_listed():
    assert broken_links(parse(LOG)) == ["/Old/page"]
