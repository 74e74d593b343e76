#!/usr/bin/env python3
"""Stands in for tracy-capture: saves what the client sends once it disconnects."""

import getopt
import os
import signal
import socket
import sys
from pathlib import Path

options = dict(getopt.getopt(sys.argv[1:], "a:o:p:f")[0])
if not options:
    print(f"tracy-capture {os.environ['CAPTURE_VERSION']} / 0\n\nUsage: capture")
    sys.exit(1)
if refusal := os.environ.get("CAPTURE_REFUSAL"):
    sys.exit(refusal)
# So that a Ctrl-C that got here would lose the capture.
signal.signal(signal.SIGINT, signal.SIG_DFL)
Path(options["-o"]).unlink(missing_ok=True)
with socket.create_connection((options["-a"], int(options["-p"]))) as client:
    trace = client.makefile("rb").read()
print("Saving trace...", flush=True)
if os.environ.get("CAPTURE_CUT_SHORT"):
    trace = b"tr\xfdP\x01\x01\xff\0\0\0" + trace
Path(options["-o"]).write_bytes(trace)
