"""What the user may say about one column."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator

from cadrisk.config.settings import Settings, Texts


def _named(value: Any) -> Any:
    """Levels as cells with their names. In a plain list, each is its own name."""
    if isinstance(value, list | tuple):
        return {level: level for level in value}
    if isinstance(value, dict) and all(":" in str(cell) and not name for cell, name in value.items()):
        # Hydra allows {1:male,2:female}, which YAML reads as two keys without values.
        return dict(cell.rsplit(":", 1) for cell in value)
    return value


class ColumnConfig(Settings):
    """In training, `levels` maps each cell to its name. In scoring, it maps each to the model's level."""

    kind: Literal["number", "category"] | None = None
    label: str | None = None
    unit: str | None = None
    levels: Annotated[dict[str, str], BeforeValidator(_named)] = {}
    range: tuple[float, float] | None = None
    missing: Texts | None = None
    modifiable: bool = False

    @model_validator(mode="after")
    def _range_ascends(self) -> Self:
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("range must be [lowest, highest].")
        return self
