"""Language models by provider name. Importing this package loads no SDK."""

from afterwit.domain.model_settings import ModelChoice
from afterwit.llm.providers.chat import Chat, Message, ModelFailed, Reply, Status

__all__ = ["Chat", "Message", "ModelFailed", "Reply", "Status", "check_choice", "open_chat"]


def check_choice(choice: ModelChoice) -> None:
    """Raise SetupError if the provider is unknown or lacks its extra, key or address. Sends nothing."""
    from afterwit.llm.providers.table import endpoint_for

    endpoint_for(choice)


def open_chat(choice: ModelChoice) -> Chat:
    """Raises SetupError as `check_choice` does. The SDK is imported by the first request."""
    from afterwit.llm.providers.api import ApiChat
    from afterwit.llm.providers.table import endpoint_for

    return ApiChat(endpoint_for(choice))


def provider_names() -> list[str]:
    from afterwit.llm.providers.table import PROVIDERS

    return list(PROVIDERS)
