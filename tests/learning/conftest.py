"""`api` has no language model. `modelled` is a bank on a server that consolidates and reflects with `mind`."""

import pytest

from tests.learning.scripts import Mind, settings_for
from tests.scripted import ScriptedModel
from tests.support import api_at, running, temporary_store


@pytest.fixture(scope="session")
def learning_model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture(scope="session")
def modelled_url(database, learning_model, tmp_path_factory):
    with (
        temporary_store(database, tmp_path_factory.mktemp("home")) as store,
        running(**store, **settings_for(learning_model), retry_seconds=0.002) as address,
    ):
        yield address


@pytest.fixture
def mind(learning_model):
    learning_model.script = Mind()
    return learning_model.script


@pytest.fixture
def modelled(modelled_url, mind, bank_id):
    with api_at(modelled_url, bank_id) as api:
        yield api
        # Its timed work must not reach the next test's script.
        api.http.delete(api.path)
