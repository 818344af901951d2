from tests.cli.conftest import afterwit  # noqa: F401
