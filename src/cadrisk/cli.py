"""The command line. Each command imports what it needs when it is called."""

import argparse
import errno
import gc
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cadrisk import __version__
from cadrisk.commands.interrupts import CtrlC
from cadrisk.errors import UserError
from cadrisk.memory import tune_memory

if TYPE_CHECKING:
    from cadrisk.config.schema import Config
    from cadrisk.engine.pool import Pool
    from cadrisk.store.runs import Run

log = logging.getLogger("cadrisk")

_EXAMPLES = """examples:
  cadrisk run experiment=catboost_smote
  cadrisk run dataset=file dataset.path=cohort.csv dataset.target=cad
  cadrisk run -m experiment=augmentation augmentation.factor=0,1,2,3
  cadrisk predict RUN patients.csv -o risks.csv
  cadrisk export RUN -o calculator.html

exit status: 0 done, 1 a part failed, 2 a mistake in the input, 130 interrupted"""


_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _parser() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    """The program's parser, and that of each command."""
    layout: Any = {"epilog": _EXAMPLES, "formatter_class": argparse.RawDescriptionHelpFormatter}
    about = "Develop, validate and explain coronary artery disease risk models."
    parser = argparse.ArgumentParser("cadrisk", description=about, **layout)
    parser.add_argument("--version", action="version", version=f"cadrisk {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(function: Any, **options: Any) -> argparse.ArgumentParser:
        name = function.__name__.removeprefix("_")
        added = commands.add_parser(name, help=function.__doc__, description=function.__doc__, **options)
        added.set_defaults(function=function)
        added.add_argument("-v", "--verbose", action="store_true", help="log each step, and tracebacks")
        return added

    run = command(_run, **layout)
    run.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="settings, in Hydra's grammar")
    run.add_argument("-m", "--multirun", action="store_true", help="sweep over comma-separated values")
    run.add_argument("--study", type=_path, metavar="FILE", help="a study file from `cadrisk init`")
    _add_config_dir(run)
    run.add_argument("-c", "--cfg", choices=["job", "all"], help="print the resolved config and stop")
    run.add_argument("-p", "--package", metavar="KEY", help="with --cfg, print only this part")
    run.add_argument("--resolve", action="store_true", help="accepted with --cfg, which always resolves")

    init = command(_init)
    _add_file(init)
    _add_outcome(init, required=True)
    init.add_argument("-o", "--output", type=_path, default=Path("study.yaml"), help="default: study.yaml")

    predict = command(_predict)
    _add_saved_model(predict)
    _add_file(predict)
    predict.add_argument("-o", "--output", type=_path, help="default: the file's name with _risks.csv")
    predict.add_argument("--explain", action="store_true", help="add each patient's three main reasons")

    validate = command(_validate)
    _add_saved_model(validate)
    _add_file(validate)
    _add_outcome(validate, required=False)
    _add_folder(validate)

    export = command(_export)
    _add_saved_model(export)
    export.add_argument(
        "-o", "--output", type=_path, required=True, metavar="FILE", help="ending in .html, .xlsx or .docx"
    )

    compare = command(_compare)
    compare.add_argument("runs", nargs="+", type=_path, metavar="RUN_OR_SWEEP")
    _add_folder(compare)

    reproduce = command(_reproduce)
    reproduce.add_argument("experiments", nargs="*", metavar="EXPERIMENT", help="default: all")
    _add_folder(reproduce)

    _add_config_dir(command(_list))
    command(_cache).add_argument("action", nargs="?", choices=["show", "clear"], default="show")
    return parser, commands.choices


def _path(typed: str) -> Path:
    """A shell leaves the `~` in `--output=~/risks.csv`. That of `~$cohort.xlsx` is no home."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111


def _add_saved_model(command: argparse.ArgumentParser) -> None:
    command.add_argument("run", metavar="RUN", type=_path, help="the folder of a finished run")
    command.add_argument("--model", help="default: the run's first model")


def _add_file(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "file", metavar="FILE", type=_path, help="CSV, TSV, Excel, Parquet, SPSS, Stata or SAS"
    )
    command.add_argument("overrides", nargs="*", metavar="dataset.KEY=VALUE", help="how to read the file")


def _add_outcome(command: argparse.ArgumentParser, *, required: bool) -> None:
    command.add_argument("--target", required=required, metavar="COLUMN", help="the outcome's column")
    command.add_argument("--positive", metavar="VALUE", help="the outcome's value that means disease")


def _add_folder(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "-o", "--output", type=_path, metavar="DIR", help="default: a new one under outputs/"
    )


def _add_config_dir(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "-cd", "--config-dir", type=_path, metavar="DIR", help="your own experiments, models, ..."
    )


def _run(args: argparse.Namespace) -> "Run | None":
    """run a study and write its report"""
    from cadrisk.config.compose import compose, describe

    if args.cfg:
        print(describe(compose(args.overrides, args.study, args.config_dir).config, args.package), end="")
        return None
    from cadrisk.engine.pool import Pool

    with Pool() as pool:
        if args.multirun:
            from cadrisk.commands.sweep import sweep
            from cadrisk.commands.terminal import progress

            with progress() as bar:
                return sweep(args.overrides, args.study, args.config_dir, pool, bar)
        job = compose(args.overrides, args.study, args.config_dir)
        _start_workers(pool, job.config)
        from cadrisk.commands.run import run_job
        from cadrisk.commands.terminal import progress

        with progress() as bar:
            return run_job(job, args.overrides, pool, bar)


def _start_workers(pool: "Pool", config: "Config") -> None:
    """They import their libraries while this process imports its own."""
    from cadrisk.engine.pool import worker_count

    count = worker_count(config.engine.workers)
    if count > 1 and not config.engine.scheduler:
        pool.start(count, preload=["cadrisk.report.preload"] if config.analyses else [])


def _outcome(args: argparse.Namespace) -> list[str]:
    return [f"dataset.{key}={value}" for key in ("target", "positive") if (value := getattr(args, key))]


def _init(args: argparse.Namespace) -> None:
    """draft a commented study file for your own table"""
    from cadrisk.commands.init import init

    init(args.file, args.output, [*_outcome(args), *args.overrides])


def _predict(args: argparse.Namespace) -> None:
    """add risks to a table of new patients"""
    from cadrisk.commands.predict import predict_file

    output = args.output or Path(f"{args.file.stem}_risks.csv")
    predict_file(args.run, args.file, output, args.model, args.explain, args.overrides)


def _validate(args: argparse.Namespace) -> "Run":
    """test a saved model on another hospital's patients"""
    from cadrisk.commands.validate import validate

    return validate(
        args.run, args.file, *_outcome(args), *args.overrides, model=args.model, folder=args.output
    )


def _export(args: argparse.Namespace) -> None:
    """write a calculator, a spreadsheet or a manuscript"""
    from cadrisk.commands.export import export

    export(args.run, args.output, args.model)


def _compare(args: argparse.Namespace) -> "Run":
    """put finished runs side by side"""
    from cadrisk.commands.compare import compare

    return compare(*args.runs, folder=args.output)


def _reproduce(args: argparse.Namespace) -> "Run":
    """rerun the five published studies"""
    from cadrisk.commands.reproduce import reproduce
    from cadrisk.commands.terminal import progress
    from cadrisk.engine.pool import Pool

    with Pool() as pool, progress() as bar:
        return reproduce(args.experiments, args.output, pool, bar)


def _list(args: argparse.Namespace) -> None:
    """list the experiments, datasets, models and analyses"""
    from cadrisk.config.catalogue import GROUPS, LISTS, Catalogue

    catalogue = Catalogue(args.config_dir)
    for group in (*GROUPS, *LISTS):
        print(f"{group}:")
        for name, about in catalogue.about(group).items():
            print(f"  {name:<24} {about}")
        print()


def _cache(args: argparse.Namespace) -> None:
    """show or clear the stored fits, analyses and figures"""
    from cadrisk.engine import cache

    if args.action == "clear":
        cache.clear()
    sizes = [entry.size for entry in cache.entries(cache.fits_folder())]
    print(f"{cache.fits_folder()}: {len(sizes):,} entries, {sum(sizes) / 1e6:,.1f} MB")


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        """Looks up stderr each time, so that lines appear above a progress bar."""
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        print(prefix + self.format(record), file=sys.stderr)


def _arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser, commands = _parser()
    if argv and argv[0] in commands:  # only a command's own parser takes options and overrides in any order
        return commands[argv[0]].parse_intermixed_args(argv[1:])
    return parser.parse_args(argv)


def _execute(argv: Sequence[str]) -> int:
    args = _arguments(argv)
    log.handlers = [_Stderr()]
    log.propagate = False
    log.setLevel(logging.DEBUG if args.verbose else logging.INFO)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    finished = args.function(args)
    if finished is None:
        return 0
    from cadrisk.commands.terminal import show

    show(finished)
    return 1 if finished.failures else 0


def main(argv: Sequence[str] | None = None, *, ctrl_c: CtrlC | None = None) -> int:
    """Run the command line `argv`, by default that of the process, and return its exit status."""
    try:
        with ctrl_c or nullcontext():
            return _execute(sys.argv[1:] if argv is None else argv)
    except KeyboardInterrupt:
        print("Interrupted. The same command carries on from the fits that were finished.", file=sys.stderr)
        return 130
    except UserError as error:
        log.error(error, exc_info=log.isEnabledFor(logging.DEBUG))
        return 2
    except OSError as error:
        is_full = error.errno in _DISK_FULL
        remedy = "Check the path and its permissions."
        if is_full:
            remedy = "Free some space; the same command then carries on."
        place = error.filename or "Cannot write"
        log.error(
            "%s: %s. %s", place, error.strerror or error, remedy, exc_info=log.isEnabledFor(logging.DEBUG)
        )
        return 1 if is_full else 2


def program() -> int:
    """`main` as a process of its own."""
    tune_memory()
    try:
        return main(ctrl_c=CtrlC())
    finally:
        gc.freeze()
