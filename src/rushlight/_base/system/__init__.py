"""What differs between operating systems: mapped files, locks, forks, and handing files to other processes.

`posix` serves Linux and macOS, and describes each name. `windows` defines the same names.
"""

import sys

IS_WINDOWS = sys.platform == "win32"

if sys.platform == "win32":
    from rushlight._base.system.windows import *  # noqa: F403
else:
    from rushlight._base.system.posix import *  # noqa: F403
