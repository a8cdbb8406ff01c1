"""Faults that no real input is known to cause, for a service that has this folder on its path.

A picture file that ends in `crash` kills the analysis process and one that ends in `hang` stalls
it. Each SIGUSR1 steps the service's wall clock by the next of the seconds in CLOCK_STEPS.
"""

import os
import signal
import sys
import time

if "edge.service.worker" in sys.orig_argv:
    import pickle

    def _loads(data, loads=pickle.loads):
        job = loads(data)
        picture = getattr(job, "picture", None)
        if isinstance(picture, bytes) and picture.endswith(b"crash"):
            os.kill(os.getpid(), signal.SIGKILL)
        if isinstance(picture, bytes) and picture.endswith(b"hang"):
            time.sleep(3600)
        return job

    pickle.loads = _loads
elif "run" in sys.orig_argv and "CLOCK_STEPS" in os.environ:
    import time_machine

    _steps_s = map(float, os.environ["CLOCK_STEPS"].split())
    _clock = time_machine.travel(time.time()).start()
    signal.signal(signal.SIGUSR1, lambda *_: _clock.shift(next(_steps_s)))
