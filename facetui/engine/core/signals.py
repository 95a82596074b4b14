"""The signals that ask a program to end."""

import signal

ENDING_SIGNALS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]
"""Those that this system has. Ctrl-C is not among them, since Python raises an exception for it."""
