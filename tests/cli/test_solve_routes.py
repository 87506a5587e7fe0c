"""`obby solve --routes`."""

import json

from obbydsl.recording import Recording


def test_routes_are_listed_with_their_labels(obby):
    status, output, _ = obby("solve", "trident", "--routes", "10")
    headline, *lines = output.splitlines()
    assert status == 0
    assert headline.startswith("Found 3 routes through Trident")
    assert [line.split()[1] for line in lines] == ["lane[0]", "lane[1]", "lane[2]"]


def test_no_more_routes_are_given_or_saved_than_were_asked_for(obby, tmp_path):
    _, output, _ = obby("solve", "trident", "--routes", "2", "--json", "-o", "routes.json")
    labels = [route["label"] for route in json.loads(output)["routes"]]
    assert len(set(labels)) == len(labels) == 2
    assert len(Recording.load(tmp_path / "routes.json").takes) == 2


def test_too_many_routes_is_wrong_usage(obby):
    status, _, errors = obby("solve", "trident", "--routes", "1000000")
    assert status == 2
    assert "from 1 to 10,000" in errors
