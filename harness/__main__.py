"""Where the command starts. Loading it takes long enough for Ctrl-C to come first."""


def start() -> int:
    try:
        from harness.cli import main

        return main()
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    raise SystemExit(start())
