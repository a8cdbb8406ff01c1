"""What a frame costs and how fresh it is: python -m tests.benchmarks.sources"""

import random
import resource
import tempfile
import time
from pathlib import Path

import cv2
import psutil

from edge.cameras import open_source
from edge.cameras.settings import SourceSettings
from edge.images import decode_image
from edge.simulation import Scene, render
from tests.cameras.rtsp_camera import PASSWORD, USER, RtspCamera, picture_number
from tests.cameras.test_http import grab, serve


def children_cpu_s():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def decoding():
    tiled = cv2.repeat(render(Scene(width_px=672, height_px=380)).image, 4, 4)
    data = cv2.imencode(".jpg", tiled, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
    started_s = time.process_time()
    for _ in range(20):
        decode_image(data)
    print(f"4 MP JPEG: {(time.process_time() - started_s) / 20 * 1000:.0f} ms of CPU")


def snapshots():
    with serve() as camera:
        started_s = children_cpu_s()
        for _ in range(10):
            grab(camera, "digest")
    print(f"HTTP: {(children_cpu_s() - started_s) / 10:.2f} s of CPU a frame")


def streams(folder, keyframe_s=2, frames=10):
    with RtspCamera(folder, keyframe_s) as camera:
        for codec in ("h264", "h265"):
            settings = SourceSettings(source=camera.url(codec), user=USER, password=PASSWORD)
            source, ages_s, started_s = open_source(settings), [], children_cpu_s()
            for _ in range(frames):
                time.sleep(random.uniform(0, keyframe_s))
                number = picture_number(source.grab().picture)
                ages_s.append(time.time() - camera.sent_at_s[number])
            cpu_s = (children_cpu_s() - started_s) / frames
            print(f"RTSP {codec}: at most {max(ages_s):.2f} s old, {cpu_s:.2f} s of CPU a frame")


def large_folder(folder, files=100_000):
    for number in range(files):
        (folder / f"{number}.jpg").touch()
    memory = psutil.Process().memory_info().rss
    source = open_source(SourceSettings(source=str(folder)), lambda identity: True)

    def poll(seconds):
        started_s = time.process_time()
        for _ in range(2 * seconds):
            source.grab()
            time.sleep(0.5)
        return time.process_time() - started_s

    first_s, idle_s = poll(3), poll(30)
    (folder / "new.jpg").touch()
    print(
        f"folder of {files} measured files: {first_s:.1f} s of CPU at start, "
        f"{idle_s / 30:.2%} idle, {poll(3):.2f} s for a new file, "
        f"{(psutil.Process().memory_info().rss - memory) / 1e6:.0f} MB"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        large_folder(Path(scratch))
    decoding()
    snapshots()
    with tempfile.TemporaryDirectory() as scratch:
        streams(Path(scratch))
