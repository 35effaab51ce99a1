"""What every group of settings has in common: it is frozen, and refuses a key that it does not know."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from cadrisk.errors import suggestion


def several(value: Any) -> Any:
    """One value, or none, where a list of them may stand."""
    if value is None:
        return ()
    return value if isinstance(value, list | tuple) else (value,)


Texts = Annotated[tuple[str, ...], BeforeValidator(several)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict) and (unknown := [key for key in given if key not in cls.model_fields]):
            raise ValueError(f"unknown key '{unknown[0]}'. {suggestion(str(unknown[0]), cls.model_fields)}")
        return given
