"""The command line. Each command imports what it needs when it is called."""

import argparse
import errno
import gc
import logging
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cadrisk import __version__
from cadrisk.errors import UserError

if TYPE_CHECKING:
    from cadrisk.store.runs import Run

log = logging.getLogger("cadrisk")

_EXAMPLES = """examples:
  cadrisk run experiment=catboost_smote
  cadrisk run dataset=file dataset.path=cohort.csv dataset.target=cad
  cadrisk run -m experiment=augmentation augmentation.factor=0,1,2,3
  cadrisk predict RUN patients.csv -o risks.csv

exit status: 0 done, 1 a part failed, 2 a mistake in the input, 130 interrupted"""


def _parser() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    layout: Any = {"formatter_class": argparse.RawDescriptionHelpFormatter}
    about = "Develop, validate and explain coronary artery disease risk models."
    parser = argparse.ArgumentParser("cadrisk", description=about, epilog=_EXAMPLES, **layout)
    parser.add_argument("--version", action="version", version=f"cadrisk {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(function: Any, *positionals: tuple[str, str], **extra: Any) -> argparse.ArgumentParser:
        own = commands.add_parser(
            function.__name__[1:], help=function.__doc__, description=function.__doc__, **extra
        )
        own.set_defaults(function=function)
        own.add_argument("-v", "--verbose", action="store_true", help="log each step, and tracebacks")
        for name, meaning in positionals:
            own.add_argument(name.lower(), metavar=name, type=Path, help=meaning)
        return own

    run = command(_run, epilog=_EXAMPLES, **layout)
    run.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="settings, in Hydra's grammar")
    run.add_argument("-m", "--multirun", action="store_true", help="sweep over comma-separated values")
    run.add_argument("--study", type=Path, metavar="FILE", help="a study file from `cadrisk init`")
    run.add_argument(
        "-cd", "--config-dir", type=Path, metavar="DIR", help="your own experiments, models, ..."
    )
    run.add_argument("-c", "--cfg", choices=["job", "all"], help="print the resolved config and stop")
    run.add_argument("-p", "--package", metavar="KEY", help="with --cfg, print only this part")
    run.add_argument("--resolve", action="store_true", help="accepted with --cfg, which always resolves")

    saved, table = (
        ("RUN", "the folder of a finished run"),
        ("FILE", "CSV, TSV, Excel, Parquet, SPSS or Stata"),
    )
    init, predict, validate = (
        command(_init, table),
        command(_predict, saved, table),
        command(_validate, saved, table),
    )
    init.add_argument("-o", "--output", type=Path, default=Path("study.yaml"), help="default: study.yaml")
    predict.add_argument("-o", "--output", type=Path, help="default: the file's name with _risks.csv")
    predict.add_argument("--explain", action="store_true", help="add each patient's three main reasons")
    for own in (init, validate):
        own.add_argument("--target", required=own is init, metavar="COLUMN", help="the outcome's column")
        own.add_argument("--positive", metavar="VALUE", help="the outcome's value that means disease")
    for own in (predict, validate):
        own.add_argument("--model", help="default: the run's first model")
    for own in (init, predict, validate):
        own.add_argument("overrides", nargs="*", metavar="dataset.KEY=VALUE", help="how to read the file")

    compare, reproduce = command(_compare), command(_reproduce)
    compare.add_argument("runs", nargs="+", type=Path, metavar="RUN_OR_SWEEP")
    reproduce.add_argument("experiments", nargs="*", metavar="EXPERIMENT", help="default: all")
    for own in (validate, compare, reproduce):
        own.add_argument(
            "-o", "--output", type=Path, metavar="DIR", help="default: a new folder under outputs/"
        )
    command(_list).add_argument(
        "-cd", "--config-dir", type=Path, metavar="DIR", help="list your own files too"
    )
    command(_cache).add_argument("action", nargs="?", choices=["show", "clear"], default="show")
    return parser, commands.choices


def _run(args: argparse.Namespace) -> "Run | None":
    """run a study and write its report"""
    from cadrisk.config.compose import compose, describe

    if args.cfg:
        print(describe(compose(args.overrides, args.study, args.config_dir).config, args.package), end="")
        return None
    from cadrisk.commands.terminal import progress
    from cadrisk.engine.pool import Pool, usable_cores

    with Pool() as pool:
        if args.multirun:
            from cadrisk.commands.sweep import sweep

            with progress() as bar:
                return sweep(args.overrides, args.study, args.config_dir, pool, bar)
        job = compose(args.overrides, args.study, args.config_dir)
        if (job.config.engine.workers or usable_cores()) > 1 and not job.config.engine.scheduler:
            pool.start_one()
        from cadrisk.commands.run import run_job

        with progress() as bar:
            return run_job(job, args.overrides, pool, bar)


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
    predict_file(
        args.run, args.file.expanduser(), output.expanduser(), args.model, args.explain, args.overrides
    )


def _validate(args: argparse.Namespace) -> "Run":
    """test a saved model on another hospital's patients"""
    from cadrisk.commands.validate import validate

    return validate(
        args.run, args.file, *_outcome(args), *args.overrides, model=args.model, folder=args.output
    )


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
        print(
            f"{group}:",
            *(f"  {name:<24} {about}" for name, about in catalogue.about(group).items()),
            "",
            sep="\n",
        )


def _cache(args: argparse.Namespace) -> None:
    """show or clear the stored fits"""
    from cadrisk.engine import cache

    if args.action == "clear":
        cache.clear()
    sizes = [size for _, size, _ in cache.entries(cache.fits_folder())]
    print(f"{cache.fits_folder()}: {len(sizes):,} entries, {sum(sizes) / 1e6:,.1f} MB")


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        """Looks up stderr each time, so that lines appear above a progress bar."""
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        print(prefix + self.format(record), file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    (parser, commands), argv = _parser(), sys.argv[1:] if argv is None else argv
    # Only a command's own parser can take options and overrides in any order.
    args = (
        commands[argv[0]].parse_intermixed_args(argv[1:])
        if argv and argv[0] in commands
        else parser.parse_args(argv)
    )
    log.handlers, log.propagate = [_Stderr()], False
    log.setLevel(logging.DEBUG if args.verbose else logging.INFO)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if finished := args.function(args):
            from cadrisk.commands.terminal import show

            show(finished)
        return 1 if finished and finished.failures else 0
    except UserError as error:
        log.error(error, exc_info=args.verbose)
        return 2
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = (
            "Free some space; the same command then carries on."
            if full
            else "Check the path and its permissions."
        )
        log.error(
            "%s: %s. %s", error.filename or "Cannot write", error.strerror, remedy, exc_info=args.verbose
        )
        return 1 if full else 2
    except KeyboardInterrupt:
        log.info("Interrupted. The same command carries on from the fits that were finished.")
        return 130


def program() -> int:
    """`main` as a process of its own, which need not keep searching the libraries' objects for garbage."""
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    return status
