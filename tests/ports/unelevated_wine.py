"""Makes FOLDER/wine64, a private Wine whose processes are not elevated. The rest of it is links to the machine's own.

Wine answers every question about a process's integrity level with the same constant, which this copy has lowered.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

LOADER = Path("usr/lib/wine/wine64")
LIBRARIES = Path("usr/lib/x86_64-linux-gnu/wine")
# The id S-1-16-0x3000. The compiler may have put instructions between its two parts.
HIGH = re.compile(rb"(\x01\x01\0\0\0\0\0\x10.{0,24}?)\0\x30\0\0", re.DOTALL)
MEDIUM = b"\\1\0\x20\0\0"

folder = Path(sys.argv[1])
shutil.rmtree(folder, ignore_errors=True)
(folder / LOADER).parent.mkdir(parents=True)
# It finds the rest from where it really is.
shutil.copy("/" / LOADER, folder / LOADER)
(folder / "wine64").symlink_to(LOADER)
(folder / "usr/share").symlink_to("/usr/share")
(folder / LIBRARIES).parent.mkdir()
subprocess.run(["cp", "--recursive", "--symbolic-link", "/" / LIBRARIES, folder / LIBRARIES], check=True)

ntdll = folder / LIBRARIES / "x86_64-unix/ntdll.so"
lowered, count = HIGH.subn(MEDIUM, ntdll.read_bytes())
if count != 1:
    sys.exit(f"This Wine's ntdll.so has the id of the high integrity level {count} times, and not once")
# Writing through the link would change the machine's own.
ntdll.unlink()
ntdll.write_bytes(lowered)
