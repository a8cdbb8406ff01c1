"""A real RTSP camera on loopback: mediamtx, fed by PyAV with pictures that show their own time."""

import json
import signal
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress

import av
import numpy as np
import pytest

from tests.support.broker import find_program, free_port

USER, PASSWORD = "viewer", "p@ss#1"
FRAMES_PER_S = 10
_BITS, _BIT_PX = 16, 20
# Makes a keyframe fill several packets.
_NOISE = np.random.default_rng(0).integers(0, 256, (30, _BITS * _BIT_PX, 1), np.uint8)
_ENCODERS = {
    "h264": ("libx264", "x264-params", ""),
    "h265": ("libx265", "x265-params", ":log-level=none:pools=none"),
}


def numbered_picture(number):
    bits = (number >> np.arange(_BITS)) & 1
    picture = np.zeros((180, _BITS * _BIT_PX, 3), np.uint8)
    picture[:90] = np.repeat(bits * 255, _BIT_PX)[:, None]
    picture[90:, :, 2] = 200
    return picture


def picture_number(picture):
    bits = picture[45, _BIT_PX // 2 :: _BIT_PX, 1] > 127
    return int(bits @ (1 << np.arange(_BITS)))


class RtspCamera(ExitStack):
    """Serves `url("h264")` and `url("h265")` behind a digest login."""

    def __init__(self, folder, keyframe_s=0.5):
        super().__init__()
        self.port = free_port()
        self.sent_at_s = {}
        self._keyframe_s = keyframe_s
        self._stop = threading.Event()
        self._server = self._start_server(folder)
        self.callback(self._server.wait)
        self.callback(self._server.kill)
        streams = [self._open_stream(name) for name in _ENCODERS]
        self._sent = threading.Event()
        feeder = threading.Thread(target=self._feed, args=(streams,), daemon=True)
        feeder.start()
        self.callback(feeder.join)
        self.callback(self._stop.set)
        self._sent.wait(30)

    def url(self, path):
        return f"rtsp://127.0.0.1:{self.port}/{path}"

    @contextmanager
    def frozen(self):
        self._server.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._server.send_signal(signal.SIGCONT)

    @contextmanager
    def lossy_url(self, path):
        """For one connection, on which the third of each run of full packets is lost."""

        def requests(client, server):
            with suppress(OSError):
                while data := client.recv(4096):
                    server.sendall(data)
            # Or the relay would wait a minute for the server to hang up.
            with suppress(OSError):
                server.shutdown(socket.SHUT_RDWR)

        def relay(listener):
            client = listener.accept()[0]
            server = socket.create_connection(("127.0.0.1", self.port))
            threading.Thread(target=requests, args=(client, server), daemon=True).start()
            with client, server, server.makefile("rb") as answers, suppress(OSError):
                run = 0
                while data := answers.read(1):
                    if data == b"$":
                        data += answers.read(3)
                        data += answers.read(int.from_bytes(data[2:]))
                        run = run + 1 if len(data) > 1200 else 0
                    if run != 3:
                        client.sendall(data)

        with socket.create_server(("127.0.0.1", 0)) as listener:
            thread = threading.Thread(target=relay, args=(listener,), daemon=True)
            thread.start()
            yield f"rtsp://127.0.0.1:{listener.getsockname()[1]}/{path}"
            thread.join()

    def _start_server(self, folder):
        try:
            program = find_program("mediamtx")
        except AssertionError:
            pytest.skip("mediamtx is missing; tests/install-peers.sh installs it")
        config = dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False) | {
            "logLevel": "error",
            "readTimeout": "120s",
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "rtspAuthMethods": ["digest"],
            "authInternalUsers": [
                {"user": USER, "pass": PASSWORD, "permissions": [{"action": "read"}]},
                {"user": "feeder", "pass": "feeder", "permissions": [{"action": "publish"}]},
            ],
            "paths": {"all_others": {}},
        }
        (folder / "mediamtx.yml").write_text(json.dumps(config))
        server = subprocess.Popen([program, "mediamtx.yml"], cwd=folder)
        while server.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return server
            time.sleep(0.05)
        raise RuntimeError("mediamtx did not start")

    def _open_stream(self, name):
        codec, key, extra = _ENCODERS[name]
        url = self.url(name).replace("://", "://feeder:feeder@")
        output = self.enter_context(av.open(url, "w", "rtsp", options={"rtsp_transport": "tcp"}))
        gap = round(self._keyframe_s * FRAMES_PER_S)
        options = {"preset": "ultrafast", "tune": "zerolatency"}
        options[key] = f"keyint={gap}:min-keyint={gap}:scenecut=0{extra}"
        stream = output.add_stream(codec, FRAMES_PER_S, options)
        stream.codec_context.height, stream.codec_context.width = numbered_picture(0).shape[:2]
        return stream

    def _feed(self, streams):
        number = 0
        while not self._stop.wait(1 / FRAMES_PER_S):
            self.sent_at_s[number] = time.time()
            picture = numbered_picture(number)
            picture[150:] = _NOISE
            for stream in streams:
                frame = av.VideoFrame.from_ndarray(picture, "bgr24")
                frame.pts = number
                stream.container.mux(stream.encode(frame))
            number += 1
            self._sent.set()
