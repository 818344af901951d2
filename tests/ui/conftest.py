from urllib.parse import quote

import pytest

from tests.ui.visitor import visiting


@pytest.fixture
def visitor(url):
    with visiting(url) as visitor:
        yield visitor


@pytest.fixture
def home(bank_id):
    return f"/ui/banks/{quote(bank_id, safe='')}"
