import pytest

from afterwit.integrations import configure, reset_config
from tests.scripted import ScriptedModel
from tests.support import running


@pytest.fixture(scope="session")
def url(tmp_path_factory):
    """Integrations only call the client, which is tested on both databases, so one is enough here."""
    with running(home=tmp_path_factory.mktemp("home")) as address:
        yield address


@pytest.fixture(autouse=True)
def _patient_config():
    """A busy machine must not pass for an outage."""
    configure(timeout=120)
    yield
    reset_config()


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted
