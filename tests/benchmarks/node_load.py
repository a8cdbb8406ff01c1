"""One node with 100 snapshot cameras, each showing another pile every five minutes.

python -m tests.benchmarks.node_load PICTURE      # of 4 MP; takes ten minutes
"""

import contextlib
import sys
import tempfile
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2
import psutil

from tests.support.broker import Broker
from tests.support.service import Service
from tests.support.waiting import wait_until

CAMERAS, ROUNDS, INTERVAL_S = 100, 2, 300


def snapshot_server(picture):
    image, asked = cv2.imread(picture), Counter()
    piles = [cv2.imencode(".jpg", pile)[1].tobytes() for pile in (image, image[::-1])]

    class Snapshots(BaseHTTPRequestHandler):
        def do_GET(self):
            asked[self.path] += 1
            pile = piles[asked[self.path] % 2]
            self.send_response(200)
            self.send_header("Content-Length", str(len(pile)))
            self.end_headers()
            self.wfile.write(pile)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Snapshots)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def main():
    address = snapshot_server(sys.argv[1])
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.closing(Broker(Path(folder) / "broker")) as broker,
        contextlib.closing(Service(Path(folder) / "node", broker.port)) as service,
    ):
        camera = {"interval_s": INTERVAL_S, "scale": {"mm_per_px": 2}}
        cameras = {f"dp-{n}": camera | {"source": f"{address}/{n}"} for n in range(CAMERAS)}
        service.config |= {"cameras": cameras, "health_interval_s": 30}
        subscriber = broker.start().subscribe("+/+/+/camera/+/summary")
        service.start()
        started = time.monotonic()
        for count in range(CAMERAS, CAMERAS * ROUNDS + 1, CAMERAS):
            wait_until(lambda n=count: len(subscriber.messages) >= n, "a round", 2 * INTERVAL_S)
            print(f"{count} summaries after {time.monotonic() - started:.0f} s", flush=True)
        summaries = subscriber.json("summary")
        print("states and repeats:", Counter((s["state"], s.get("repeat")) for s in summaries))
        print("frames for each camera:", set(Counter(s["camera"] for s in summaries).values()))
        print(f"longest from capture to summary: {max(s['elapsed_s'] for s in summaries):.1f} s")
        both = psutil.Process(service.process.pid), service.worker()
        cpu_s = sum(sum(process.cpu_times()[:4]) for process in both)
        memory_mb = sum(process.memory_info().rss for process in both) / 1e6
        print(f"{cpu_s / len(summaries):.2f} s of CPU a frame, {memory_mb:.0f} MB")


if __name__ == "__main__":
    main()
