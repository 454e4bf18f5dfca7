from citemem.testing import FEATURES
from tests.contract import table
from tests.contract.drivers import drivers


def test_the_feature_table_in_the_docs_is_current():
    assert table.PAGE.read_text("utf-8") == table.page(), "Run: python -m tests.contract.table"


def test_each_declared_exception_names_a_feature_and_gives_a_reason():
    for driver in drivers():
        assert set(driver.cannot) <= set(FEATURES)
        assert all(driver.cannot.values())
