"""The settings that a bank may override. The names are the contract's."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from afterwit.domain.errors import InvalidInput, explain
from afterwit.domain.memory import ScopeRule

Budget = Literal["low", "mid", "high"]
Disposition = Annotated[int, Field(ge=1, le=5)]
ChunkSize = Annotated[int, Field(ge=100, le=1_000_000)]
Depth = Annotated[int, Field(ge=1, le=10_000)]
Share = Annotated[float, Field(gt=0, le=100)]
Count = Annotated[int, Field(ge=1, le=1_000_000)]
CountOrUnlimited = Annotated[int, Field(ge=-1, le=1_000_000)]
LabelType = Literal["value", "multi-values", "text", "multi-text", "map"]


class LabelValue(BaseModel):
    value: str
    description: str = ""


class LabelField(BaseModel):
    type: LabelType = "text"
    description: str = ""
    values: list[LabelValue] = []
    fields: dict[str, "LabelField"] = {}


class LabelGroup(LabelField):
    key: str = Field(min_length=1)
    type: LabelType = "value"
    optional: bool = True
    tag: bool = False


class BankConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    retain_mission: str | None = None
    retain_extraction_mode: Literal["concise", "verbose", "custom", "verbatim", "chunks"] = "concise"
    retain_custom_instructions: str | None = None
    retain_chunk_size: ChunkSize = 3000
    retain_structured_chunk_size: ChunkSize | None = None
    retain_default_strategy: str | None = None
    retain_strategies: dict[str, dict[str, Any]] | None = None
    entity_labels: list[LabelGroup] | None = None
    entities_allow_free_form: bool = True
    store_document_text: bool = True

    enable_text_search: bool = True
    enable_temporal_retrieval: bool = True
    enable_graph_retrieval: bool = True
    enable_reranking: bool = True
    recall_prefer_observations: bool = False
    recall_budget_function: Literal["fixed", "adaptive"] = "fixed"
    recall_budget_min: Depth = 20
    recall_budget_max: Depth = 2000
    recall_budget_fixed_low: Depth = 100
    recall_budget_fixed_mid: Depth = 300
    recall_budget_fixed_high: Depth = 1000
    recall_budget_adaptive_low: Share = 0.025
    recall_budget_adaptive_mid: Share = 0.075
    recall_budget_adaptive_high: Share = 0.25

    reflect_mission: str | None = None
    recall_max_tokens: Count = 2048
    recall_include_chunks: bool = True
    recall_chunks_max_tokens: Count = 1000
    disposition_skepticism: Disposition | None = None
    disposition_literalism: Disposition | None = None
    disposition_empathy: Disposition | None = None

    enable_observations: bool = True
    observations_mission: str | None = None
    default_observation_scopes: ScopeRule | None = None

    daily_token_cap: Annotated[int, Field(ge=0)] | None = None

    @model_validator(mode="after")
    def _check_strategies(self) -> Self:
        for name, overrides in (self.retain_strategies or {}).items():
            try:
                self._overlaid(overrides)
            except ValidationError as error:
                raise ValueError(f"retain strategy {name!r}: {explain(error)}") from None
        return self

    def _overlaid(self, overrides: Mapping[str, Any]) -> Self:
        return self.model_validate(dict(self) | _effective(overrides) | {"retain_strategies": None})

    def with_overrides(self, overrides: Mapping[str, Any]) -> Self:
        if not overrides:
            return self
        try:
            return self.model_validate(dict(self) | _effective(overrides))
        except ValidationError as error:
            raise InvalidInput(f"bad bank config: {explain(error)}") from None

    def for_strategy(self, name: str | None) -> Self:
        """The config under a retain strategy. The contract has an unknown name fall back to the plain config."""
        overrides = (self.retain_strategies or {}).get(name or self.retain_default_strategy or "")
        return self._overlaid(overrides) if overrides else self

    def depth(self, budget: Budget, max_tokens: int) -> int:
        """How many candidates each retrieval method gives."""
        if self.recall_budget_function == "fixed":
            return int(getattr(self, f"recall_budget_fixed_{budget}"))
        wanted = int(max_tokens * getattr(self, f"recall_budget_adaptive_{budget}"))
        return max(self.recall_budget_min, min(wanted, self.recall_budget_max))


_NO_DECISION_MODEL = "Afterwit uses no separate decision model"

INERT_KEYS = {
    "llm_gemini_safety_settings": "Gemini is called with its default safety settings",
    "retain_max_attachments_per_chunk": "only text is retained",
    "retain_chunk_batch_size": "a document is stored in one transaction",
    "consolidation_use_decision_model": _NO_DECISION_MODEL,
    "reflect_use_decision_model": _NO_DECISION_MODEL,
    "mental_model_refresh_use_decision_model": _NO_DECISION_MODEL,
    "mental_model_delta_use_decision_model": _NO_DECISION_MODEL,
}
"""Hindsight's tuning keys that mean nothing here. They are kept, and reported back with the reason."""

NEEDS_A_MODEL = frozenset(
    {"retain_mission", "retain_extraction_mode", "retain_custom_instructions", "entity_labels"}
    | {"reflect_mission", "observations_mission", "daily_token_cap"}
    | {"disposition_skepticism", "disposition_literalism", "disposition_empathy"}
)


def _effective(overrides: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in overrides.items() if key not in INERT_KEYS and value is not None}


def updated_overrides(overrides: Mapping[str, Any], updates: Mapping[str, Any]) -> dict[str, Any]:
    """Apply a caller's updates, in either spelling of a key; None clears one."""
    named = {key.lower().removeprefix("hindsight_api_"): value for key, value in updates.items()}
    if unknown := sorted(named.keys() - BankConfig.model_fields.keys() - INERT_KEYS.keys()):
        raise InvalidInput(f"not a bank config key that Afterwit supports: {', '.join(unknown)}")
    return {key: value for key, value in {**overrides, **named}.items() if value is not None}
