"""Usage: over_tcp.py CMD...

Runs CMD through a daemon of its own, with all traffic on gRPC over loopback TCP.
"""

import os
import subprocess
import sys

from clients import GRPC, through_yonder
from harness import Daemon

with Daemon("--log-level", "warn") as daemon:
    status = subprocess.call(sys.argv[1:],
                             env={**os.environ, **GRPC, **through_yonder(daemon.address)})
    sys.stderr.write(daemon.log)
sys.exit(status)
