"""The program's entry. It imports next to nothing until it can take a Ctrl-C quietly."""

import os
import sys

_INTERRUPTED = 130  # the shell's status for SIGINT


def main() -> None:
    interrupted = False

    def interrupt(number: int, frame: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    def report_unraisable(event: "sys.UnraisableHookArgs") -> None:
        if isinstance(event.exc_value, KeyboardInterrupt):  # in a finaliser, where Python would drop it
            os._exit(_INTERRUPTED)
        sys.__unraisablehook__(event)

    try:
        sys.unraisablehook = report_unraisable
        import signal

        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores it
            signal.signal(signal.SIGINT, interrupt)
        from facetui.cli.main import main as run_command

        run_command()
    except BaseException as error:
        # An interrupted import may come out as an ImportError or a RuntimeError.
        if interrupted or isinstance(error, KeyboardInterrupt):
            sys.exit(_INTERRUPTED)
        raise


if __name__ == "__main__":
    main()
