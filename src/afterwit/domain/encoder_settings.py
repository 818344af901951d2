"""Which endpoint, if any, serves the embedder and the reranker."""

from typing import Any

from afterwit.domain.errors import SetupError
from afterwit.domain.model_settings import OURS, THEIRS, Take, web_address

_THEIR_KINDS = {"embedder": "EMBEDDINGS", "reranker": "RERANKER"}
_THEIR_DEFAULT_MODELS = {
    "EMBEDDINGS_OPENAI": "text-embedding-3-small",
    "EMBEDDINGS_COHERE": "embed-english-v3.0",
    "RERANKER_COHERE": "rerank-english-v3.0",
}


def is_remote(name: str) -> bool:
    return name.startswith(("openai:", "cohere:", "tei:"))


def read_encoder(kind: str, take: Take, given: dict[str, Any]) -> dict[str, Any]:
    """The settings of "embedder" or "reranker": its name, and an endpoint's address and key."""
    fields = (kind, f"{kind}_base_url", f"{kind}_api_key")
    ours = {field: take(OURS + field.upper()) for field in fields}
    keywords = {field: given.pop(field, None) for field in fields}
    theirs = _from_hindsight(_THEIR_KINDS[kind], take, overruled=bool(ours[kind] or keywords[kind]))
    values: dict[str, Any] = {}
    for layer in (dict(zip(fields, theirs, strict=True)), ours, keywords):
        # An address and a key belong to the provider that they were given with.
        if layer[kind] and kind in values and _provider(layer[kind]) != _provider(values[kind]):
            values = {}
        values |= {field: value for field, value in layer.items() if value}
    _check(kind, *(values.get(field) for field in fields))
    return values


def _provider(name: object) -> str:
    return str(name).partition(":")[0]


def _from_hindsight(kind: str, take: Take, overruled: bool) -> tuple[str | None, str | None, str | None]:
    provider = (take(f"{THEIRS}{kind}_PROVIDER") or "local").lower()
    scope = f"{kind}_{provider.upper()}"
    if provider in ("local", "onnx"):
        return take(f"{THEIRS}{kind}_LOCAL_MODEL"), None, None
    if scope == "RERANKER_RRF":
        return "none", None, None
    if provider == "tei":
        return f"tei:{take(f'{THEIRS}{scope}_URL') or ''}", None, None
    if scope in _THEIR_DEFAULT_MODELS:
        model = take(f"{THEIRS}{scope}_MODEL") or _THEIR_DEFAULT_MODELS[scope]
        key = take(f"{THEIRS}{scope}_API_KEY") or (take(f"{THEIRS}COHERE_API_KEY") if provider == "cohere" else None)
        return f"{provider}:{model}", take(f"{THEIRS}{scope}_BASE_URL"), key
    if overruled:
        return None, None, None
    raise SetupError(f"{THEIRS}{kind}_PROVIDER={provider} is not supported: use a local, OpenAI, Cohere or TEI model")


def _check(kind: str, name: object, base_url: str | None, api_key: object) -> None:
    setting = OURS + kind.upper()
    provider, _, rest = str(name).partition(":")
    if not is_remote(str(name)):
        if base_url or api_key:
            raise SetupError(f"an address or a key needs {setting}=openai:MODEL, cohere:MODEL or tei:URL")
    elif provider == "tei":
        if base_url:
            raise SetupError(f"{setting}=tei:URL holds the address: unset {setting}_BASE_URL")
        try:
            web_address(rest)
        except ValueError as error:
            raise SetupError(f"bad setting: the {kind}'s TEI URL {error}") from None
    elif not rest:
        raise SetupError(f"bad setting: no model is named: set {setting}={provider}:MODEL")
    elif (kind, provider) == ("reranker", "openai") and not base_url:
        raise SetupError(f"OpenAI has no reranker: set {setting}_BASE_URL to a compatible server")
