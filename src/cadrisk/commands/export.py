"""Writing a run's model, or its report, in a form that others can use."""

import logging
from importlib import import_module
from pathlib import Path

from cadrisk.errors import UserError
from cadrisk.store.files import check_replaceable, writing_output
from cadrisk.store.models import open_model
from cadrisk.store.runs import Run

log = logging.getLogger("cadrisk")

# Each form is a module of `cadrisk.exports`, imported only when it is asked for.
_FORMS = {".html": "calculator", ".xlsx": "spreadsheet", ".docx": "manuscript"}


def export(run: str | Path | Run, output: str | Path, model: str | None = None) -> Path:
    """Write a calculator, a spreadsheet or a manuscript, and return its path.

    Args:
        run: A finished run, or its folder.
        output: The file to write. Its ending picks the form: `.html`, `.xlsx` or `.docx`.
        model: The model of a calculator or a spreadsheet. By default, the run's first; for a
            spreadsheet, the first that has an equation.
    """
    source = Run.open(run)
    output = Path(output).expanduser()
    form = _FORMS.get(output.suffix.lower())
    if form is None:
        choices = ", ".join(f"{ending} for a {name}" for ending, name in _FORMS.items())
        raise UserError(f"-o {output}: the ending picks the form. Use {choices}.")
    if form == "manuscript" and model:
        raise UserError("A manuscript reports all the models of a run. Leave out --model.")
    check_replaceable(output)

    writer = import_module(f"cadrisk.exports.{form}")
    with writing_output(output) as draft:
        if form == "manuscript":
            writer.write(source, draft)
        elif form == "spreadsheet" and not model:
            writer.write(source, writer.default_model(source), draft)
        else:
            writer.write(source, open_model(source, model), draft)
    log.info("Wrote the %s to %s", form, output)
    return output
