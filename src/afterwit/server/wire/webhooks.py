"""Webhooks."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator

from afterwit.domain.webhook import Event
from afterwit.server.wire.common import Shape, Time

Short = Annotated[str, Field(max_length=4000)]
HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9!#$%&'*+.^_`|~-]{1,200}$")]
HeaderValue = Annotated[str, Field(pattern=r"^([!-~]([ -~]*[!-~])?)?$", max_length=4000)]


class HttpConfig(Shape):
    method: Annotated[Literal["POST", "GET"], BeforeValidator(lambda method: str(method).upper())] = "POST"
    timeout_seconds: int = Field(30, ge=1, le=120)
    headers: dict[HeaderName, HeaderValue] = Field({}, max_length=50)
    params: dict[Short, Short] = Field({}, max_length=50)

    @field_validator("headers", "params", mode="before")
    @classmethod
    def _null_is_empty(cls, value: object) -> object:
        return {} if value is None else value

    @field_validator("headers")
    @classmethod
    def _leaves_framing_alone(cls, headers: dict[str, str]) -> dict[str, str]:
        if {name.lower() for name in headers} & {"host", "content-length", "transfer-encoding", "connection"}:
            raise ValueError("Host, Content-Length, Transfer-Encoding and Connection cannot be set")
        return headers


class WebhookUpdate(Shape):
    url: Short | None = None
    secret: Short | None = None
    """Null removes it; leaving it out keeps it."""
    event_types: list[Event] | None = Field(None, max_length=10)
    enabled: bool | None = None
    http_config: HttpConfig | None = None


class NewWebhook(WebhookUpdate):
    url: Short


class WebhookDetail(Shape):
    id: str
    bank_id: str
    url: str
    secret: None = None
    event_types: list[str]
    enabled: bool
    http_config: HttpConfig
    created_at: Time
    updated_at: Time


class Delivery(Shape):
    id: str
    event_id: str
    webhook_id: str
    url: str
    event_type: str
    status: str
    attempts: int = 0
    next_retry_at: Time | None
    last_error: str | None
    last_response_status: int | None = None
    last_response_body: None = None
    last_attempt_at: Time | None = None
    created_at: Time
    updated_at: Time


class Deliveries(Shape):
    items: list[Delivery]
    next_cursor: str | None
