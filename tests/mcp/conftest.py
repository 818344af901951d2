import pytest

from tests.mcp.agent import connected


@pytest.fixture
def agent(url, bank_id):
    with connected(f"{url}/mcp/{bank_id}/") as agent:
        yield agent


@pytest.fixture
def multi(url):
    with connected(f"{url}/mcp") as agent:
        yield agent
