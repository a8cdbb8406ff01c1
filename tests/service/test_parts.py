import asyncio

import pytest

from edge.config.schema import CameraSettings, Config
from edge.errors import ModelError
from edge.service.frames import FrameStore
from edge.service.gate import Gate
from edge.service.node import open_node
from edge.service.systemd import printable
from tests.support.service import rock_jpeg
from tests.support.waiting import PATIENCE_S


def test_frames_stay_within_their_quota_across_a_restart(tmp_path):
    store = FrameStore(tmp_path, quota_mb=0.01)
    for seq in range(1, 6):
        store.keep("ab"[seq % 2], seq, bytes([seq]) * 3000)
    assert sorted(int(path.stem) for path in tmp_path.rglob("*.jpg")) == [3, 4, 5]
    store = FrameStore(tmp_path, quota_mb=0.007)
    assert sorted(int(path.stem) for path in tmp_path.rglob("*.jpg")) == [4, 5]
    assert store.newest("a") == bytes([4]) * 3000


def test_a_file_name_cannot_forge_a_log_line():
    assert printable("é\n<2>fire\x1b[2J") == r"é\n<2>fire\x1b[2J"


def test_a_hundred_cameras_due_at_once_hold_few_frames_and_go_in_turn():
    async def run():
        gate, worker, held, served = Gate(), asyncio.Lock(), set(), []

        async def camera(name):
            async with gate.admit(alive=True) as captured:
                await asyncio.sleep(0)
                captured()
                held.add(name)
                async with worker:
                    await asyncio.sleep(0.001)
                    served.append((name, len(held)))
                held.remove(name)

        await asyncio.gather(*map(camera, range(100)))
        return served

    names, frames_held = zip(*asyncio.run(run()), strict=True)
    assert list(names) == list(range(100))
    assert max(frames_held) <= 4


def test_cameras_and_the_model_can_be_changed_while_running(tmp_path, idle_broker):
    async def run(node):
        heard = asyncio.Queue()
        node.recorder.listeners += [lambda _: 1 / 0, lambda o: heard.put_nowait(o.summary)]

        async def measure(name):
            (tmp_path / name).write_bytes(rock_jpeg())
            return await asyncio.wait_for(heard.get(), PATIENCE_S)

        node.set_camera("a", CameraSettings(source=str(tmp_path), scale={"mm_per_px": 5}))
        before = await measure("1.jpg")
        node.set_camera("a", CameraSettings(source=str(tmp_path), scale={"mm_per_px": 10}))
        with pytest.raises(ModelError):
            async with node.analyst.candidate(tmp_path / "1.jpg"):
                pass
        async with node.analyst.candidate(None) as candidate:
            await node.analyst.job_ended()
            node.analyst.adopt(candidate)
        after = await measure("2.jpg")
        assert (after.seq, after.file) == (2, "2.jpg")
        assert after.size_mm.top == pytest.approx(2 * before.size_mm.top, rel=0.02)
        assert node.analyst.restarts == 0
        node.remove_camera("a")
        assert "camera/a/latest" not in node.publisher.retained_topics()

    async def main():
        config = Config(site="s", node="n", state_dir=tmp_path, mqtt={"port": idle_broker.port})
        with open_node(config) as node:
            running = asyncio.create_task(node.run())
            try:
                await run(node)
            finally:
                node.stop()
                await running

    asyncio.run(main())
