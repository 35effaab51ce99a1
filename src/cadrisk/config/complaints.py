"""Why a setting is refused, in a user's words."""

from pydantic import ValidationError


def explain(error: ValidationError, prefix: str = "") -> str:
    """Pydantic's complaint in one line, about the run's setting and not a model's copy of it."""
    first, *others = sorted(error.errors(), key=lambda problem: problem["loc"][:1] == ("models",))
    keys = [str(part) for part in first["loc"] if "[" not in str(part)]
    place = ".".join([prefix, *keys]).strip(".") or "Config"
    if first["type"] == "value_error":
        return f"{place}: {first['ctx']['error']}"
    if first["type"] == "too_short":
        return f"{place} is empty. List at least one."
    message = f"{place}: {first['msg']}"
    if "literal[" in str(first["loc"][-1:]) and others:
        message += f" or a number ({others[0]['msg'].lower()})"
    return message if first["type"] == "missing" else f"{message}, not {first['input']!r}."
