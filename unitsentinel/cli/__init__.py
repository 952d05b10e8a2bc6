"""The `unitsentinel` command."""

from collections.abc import Sequence

from unitsentinel.base.errors import MismatchError, UnitSentinelError
from unitsentinel.cli.exits import NO_MEMORY, Exit, Finished, fail, guarded_streams


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code. No failure shows a traceback."""
    try:
        from unitsentinel.cli import changes, checks, models  # noqa: F401
        from unitsentinel.cli.options import app

        with guarded_streams():
            app(arguments, prog_name="unitsentinel")
    except Finished as finished:
        return finished.code
    except SystemExit as stop:
        # Typer's own codes for bad usage and for giving up would read as verdicts.
        codes = {0: Exit.OK, 2: Exit.USAGE, 130: Exit.INTERRUPTED}
        return codes.get(stop.code if isinstance(stop.code, int) else 0, Exit.BAD_INPUT)
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except MismatchError as error:
        return fail(Exit.MISMATCH, str(error))
    except UnitSentinelError as error:
        return fail(Exit.BAD_INPUT, str(error))
    except MemoryError:
        return fail(Exit.BAD_INPUT, NO_MEMORY)
    except Exception as error:
        return fail(Exit.INTERNAL, f"internal error, please report it: {error!r}")
    return fail(Exit.INTERNAL, "internal error, please report it: the command gave no verdict")
