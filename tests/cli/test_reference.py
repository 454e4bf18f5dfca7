from tests.cli import reference


def test_the_reference_matches_the_help():
    assert reference.PAGE.read_text("utf-8") == reference.page(), f"stale: {reference.MARK}"
