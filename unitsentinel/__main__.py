"""Where the command starts. Loading it takes long enough for Ctrl-C to come first."""

import atexit
import gc
import sys


def start() -> int:
    try:
        if hasattr(gc, "freeze"):
            # CPython's collector would walk each graph several times over, and again at the exit.
            gc.set_threshold(300_000)
            atexit.register(gc.freeze)
        from unitsentinel.cli import main

        return main()
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    if not sys.flags.safe_path:
        del sys.path[0]  # `python -m` puts the folder of the checked code there.
    raise SystemExit(start())
