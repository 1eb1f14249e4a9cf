import pytest

from tests.environments.local_index import LocalIndex


@pytest.fixture
def index():
    index = LocalIndex()
    index.publish("dep", "1.0", "2025-01-01")
    index.publish("dep", "2.0", "2025-06-01")
    index.publish("listed", "1.0", "2025-01-01")
    index.publish("unlisted", "1.0", "2025-01-01")
    index.publish("toy", "1.0", "2025-03-01", ["dep"])
    yield index
    index.close()
