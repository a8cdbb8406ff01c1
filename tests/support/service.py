"""`drawpoint run` as a real process, with a drop folder and a config to change."""

import contextlib
import functools
import os
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import psutil
import yaml

from edge.simulation import Scene, render
from tests.support.waiting import PATIENCE_S, wait_until

PREFIX = "drawpoint/north/edge-01/"
_FAULTS = Path(__file__).parent / "faults"


@functools.cache
def rock_jpeg(seed=1, width_px=320):
    scene = Scene(seed=seed, p50_mm=300, width_px=width_px, height_px=width_px * 3 // 4)
    return cv2.imencode(".jpg", render(scene).image)[1].tobytes()


def drawpoint(*arguments):
    command = [sys.executable, "-m", "edge", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)


class Service:
    def __init__(self, folder, port):
        self.folder = folder
        self.state_dir = folder / "state"
        self.config_file = folder / "node.yaml"
        self.config = {
            "site": "north",
            "node": "edge-01",
            "state_dir": "state",
            "health_interval_s": 0.2,
            "mqtt": {"host": "127.0.0.1", "port": port},
            "cameras": {},
        }
        self.picture = None
        self.process = None
        folder.mkdir(exist_ok=True)
        self.add_folder_camera("dp-1")

    def add_folder_camera(self, name):
        (self.folder / name).mkdir()
        self.config["cameras"][name] = {"source": name, "scale": {"mm_per_px": 10}}

    def report_bad_files_soon(self):
        """A file without an end mark is taken for half written until `timeout_s` has passed."""
        for camera in self.config["cameras"].values():
            camera["timeout_s"] = 0.5

    def add_sim_camera(self, name, interval_s, width_px=320):
        source = f"sim://{name}?width_px={width_px}&height_px={width_px * 3 // 4}&p50_mm=300"
        camera = {"source": source, "interval_s": interval_s, "scale": {"mm_per_px": 10}}
        self.config["cameras"][name] = camera

    def drop(self, *names, camera="dp-1", data=None):
        for name in names:
            (self.folder / camera / name).write_bytes(data or self.picture or rock_jpeg())

    def start(self, *, faults=False, wrapper=(), **environment):
        """With `faults`, see faults/sitecustomize.py. `wrapper` is a command to run it under."""
        self.config_file.write_text(yaml.safe_dump(self.config))
        if faults:
            paths = [str(_FAULTS), *filter(None, [os.environ.get("PYTHONPATH")])]
            environment["PYTHONPATH"] = os.pathsep.join(paths)
        command = [*wrapper, sys.executable, "-m", "edge", "run", "--config", self.config_file]
        # Through a pipe, so that a limit on the service's file size does not cut its log.
        with (self.folder / "log").open("ab") as log:
            self._logger = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=log)
        with self._logger.stdin as pipe:
            self.process = subprocess.Popen(
                command, stderr=pipe, env=os.environ | environment, start_new_session=True
            )
        return self

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def wait_for_log(self, text):
        wait_until(lambda: text in self.log, lambda: f"{text!r} in the log:\n{self.log}")

    def worker(self):
        children = psutil.Process(self.process.pid).children()
        return next(child for child in children if "edge.service.worker" in child.cmdline())

    def stop(self, how=signal.SIGTERM):
        """Signals the whole group, as systemd and Ctrl-C do. Returns the exit status.

        SIGKILL is a power cut: no process sees another one die.
        """
        process, self.process = self.process, None
        if process.poll() is None:
            if how == signal.SIGKILL:
                process.send_signal(signal.SIGSTOP)
                with contextlib.suppress(psutil.NoSuchProcess):
                    for child in psutil.Process(process.pid).children():
                        child.kill()
            os.killpg(process.pid, how)
        status = process.wait(PATIENCE_S)
        self._logger.wait(PATIENCE_S)
        return status

    def close(self):
        if self.process:
            self.stop(signal.SIGKILL)
