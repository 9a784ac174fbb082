"""The command's entry point. Commands import the library when they run, so that help is instant."""

import atexit
import gc
import logging
import os
import sys

import typer

from chem.cli import classes, demo, distances, evaluate, fingerprints, predict, spectra
from chem.cli.cluster import with_scheduler
from chem.cli.interrupt import watch_for_interrupt
from graphpred.errors import InputError

app = typer.Typer(
    help="Predict molecules from fingerprints and spectra, and classify graphs.",
    add_completion=False,
    pretty_exceptions_enable=False,
    no_args_is_help=True,
    rich_markup_mode=None,
)
fit = typer.Typer(help="Fit a model and save it.", no_args_is_help=True)
download = typer.Typer(help="Bring a public data set into your cache.", no_args_is_help=True)

app.command()(demo.demo)
app.command()(fingerprints.fingerprint)
app.command()(with_scheduler(predict.predict))
app.command()(evaluate.evaluate)
app.command()(with_scheduler(classes.cross_validate))
app.command()(with_scheduler(distances.distances))
fit.command("fingerprints")(with_scheduler(fingerprints.fit))
fit.command("spectra")(with_scheduler(spectra.fit))
fit.command("classes")(with_scheduler(classes.fit_classes))
download.command("massbank")(spectra.download)
download.command("tu")(classes.download_tu)
app.add_typer(fit, name="fit")
app.add_typer(download, name="download")


class _StandardError(logging.Handler):
    """Looks the stream up on each message, because a progress bar replaces it while it is shown."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    """Run the command, and turn what the user can put right into one line on standard error."""
    from graphpred.progress import show_progress

    if arguments is None:
        watch_for_interrupt()
        # Searching the libraries' objects for garbage would take a fifth of a short run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    handler = _StandardError()
    loggers = [logging.getLogger(package) for package in ("graphpred", "chem")]
    for logger in loggers:
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
    try:
        with show_progress():
            app(arguments, prog_name="graphpred")
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        sys.exit(f"error: {place}{error.strerror or error}")
    except MemoryError:
        sys.exit("error: out of memory")
    finally:
        for logger in loggers:
            logger.removeHandler(handler)
