"""Mutates valid configs, pushes, commands and model files, and feeds them to their readers.

    python -m tests.benchmarks.fuzz_readers [--seconds 600] [--seed 0]

A finding is any error but DrawpointError, a password in what would be published, a dead process or
an input that takes over 10 s of CPU. The input that caused it is left in the file that is named.
"""

import argparse
import copy
import faulthandler
import io
import json
import random
import resource
import signal
import tempfile
import time
import zipfile
from collections import Counter
from pathlib import Path

import yaml

from edge import model_file
from edge.config.loading import parse_config_file
from edge.config.offers import read_offer
from edge.config.resolving import resolve
from edge.config.schema import Config
from edge.config.sharing import base_of, differences, for_pushing, for_reporting
from edge.errors import DrawpointError
from edge.pushing import seal
from edge.service import commands
from edge.service.updates.ledger import outcome

HANG_CPU_S = 10
SECRET = "hunter2"
OWN = (Path(__file__).parents[2] / "config/mine.yaml").read_bytes() + (
    f"  old: {{source: 'http://u:{SECRET}@cam/a?pwd={SECRET}', alarms: {{fines: off}}}}\n"
    "  sim: {source: 'sim://a?seed=1&p50_mm=200', lens: {focal_px: 900, k1: 0}}\n"
    "shifts: {time_zone: America/Santiago, starts: [6:00, 17:30]}\n"
    "alarms: {wet_muck: {classes: [{name: a, fines_share: 0.3, moisture_percent: 9}]}}\n"
).encode()
LOCAL = parse_config_file(OWN, name="own", folder=Path("/srv/fuzz"))
TRUSTING = Config(site="north", node="edge-01", updates={"trust": "broker"})
DOCUMENT = for_reporting(LOCAL.data)
COMMANDS = [
    {"command": "replay", "from_seq": 1, "to_seq": 9, "id": 4},
    {"command": "snapshot", "camera": "dp-014"},
]
with zipfile.ZipFile(model_file.DEFAULT_PATH) as archive:
    PARTS = {name: archive.read(name) for name in archive.namelist() if name != "sha256"}

SCHEMA = Config.model_json_schema()
KEYS = sorted({key for part in [SCHEMA, *SCHEMA["$defs"].values()] for key in part["properties"]})
TOKENS = [bytes([byte]) for byte in b":-[]{},&*!|>'\"%@#\\\n\r\t 0e.~<?/\0\xff\x80"]
TOKENS += [b"&a ", b"*a", b"<<: ", b"\\ud800", b"\\u0000", b"[" * 999, b"9" * 5000, b"---\n"]
VALUES = [None, True, 0, -1, 0.5, 2**63, 10**400, 1e308, float("nan"), "", [], {}, [[]], {"": {}}]
VALUES += [
    "1e999",
    "nan",
    "a" * 5000,
    "/" + "a/" * 900,
    "~nobody-here",
    "..",
    "\u202e",
    "²",
    "\x7f",
]
VALUES += ["rtsp://[", "http://a:99999/", "http://\u2100/", "sim://?seed=x", "x://", "http://@"]
VALUES += ["http://cam/<local>", "/dev/video0", f"pushed:{'0' * 64}:1", "24:00", "{node"]


def mutate_bytes(data):
    data = bytearray(data)
    for _ in range(random.choice([1, 1, 2, 8])):
        # A graph's structure, and a zip's directory, lie near the ends.
        reach = min(len(data), random.choice([3000, len(data)]))
        at = random.choice([random.randint(0, reach), len(data) - random.randint(0, reach)])
        source = random.randint(0, len(data))
        match random.randrange(4):
            case 0:
                data[at:at] = random.choice(TOKENS)
            case 1:
                data[at : at + random.randrange(30)] = data[source : source + random.randrange(30)]
            case _:
                data[at : at + 1] = random.randbytes(1)
    return bytes(data)


def places_in(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


def mutate_tree(tree):
    tree = copy.deepcopy(tree)
    for _ in range(random.choice([1, 1, 3])):
        if places := list(places_in(tree)):
            (parent, key), (other, other_key) = random.choices(places, k=2)
            value = copy.deepcopy(random.choice([random.choice(VALUES), other[other_key]]))
            if random.random() < 0.15:
                del parent[key]
            elif isinstance(parent, dict) and random.random() < 0.3:
                parent[random.choice(KEYS)] = value
            else:
                parent[key] = value
    return tree


def mutate_json(tree):
    if random.random() < 0.3:
        return mutate_bytes(json.dumps(tree).encode())
    return json.dumps(mutate_tree(tree)).encode()


def make_config():
    if random.random() < 0.5:
        return mutate_bytes(OWN)
    return yaml.dump(mutate_tree(LOCAL.data), Dumper=yaml.CDumper).encode()


def read_config(data):
    local = parse_config_file(data, name="fuzz", folder=LOCAL.folder)
    base_of(for_reporting(local.data), None, 1)


def make_push():
    if random.random() < 0.2:
        return mutate_json(json.loads(seal(DOCUMENT, None, None)))
    return mutate_json(DOCUMENT)


def read_push(data):
    offer = read_offer(data, TRUSTING)
    config, faults = resolve(offer.document, LOCAL)
    for camera in config.cameras.values():
        assert camera.label == "http://cam" or not (camera.password or SECRET in camera.source)
    if faults:
        raise DrawpointError("\n".join(faults))
    assert SECRET not in str(differences(DOCUMENT, for_pushing(offer.document)))


def read_command(data):
    commands._id_of(data)
    commands._parse(data)


def make_model():
    """Mostly with a checksum that fits, so that the manifest and the graphs are reached."""
    if random.random() < 0.2:
        return mutate_bytes(model_file.DEFAULT_PATH.read_bytes())
    name = random.choice(list(PARTS))
    is_json = name.endswith(".json")
    parts = PARTS | {
        name: mutate_json(json.loads(PARTS[name])) if is_json else mutate_bytes(PARTS[name])
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in (parts | {"sha256": model_file._checksum(parts)}).items():
            archive.writestr(name, content)
    return packed.getvalue()


READERS = {
    "config": (make_config, read_config),
    "push": (make_push, read_push),
    "command": (lambda: mutate_json(random.choice(COMMANDS)), read_command),
    "model": (make_model, model_file.parse_model),
}


def fuzz(seconds, last_input):
    cpu_s, runs, taken, slowest_s = Counter(dict.fromkeys(READERS, 0)), Counter(), Counter(), 0
    deadline_s = time.monotonic() + seconds
    while time.monotonic() < deadline_s:
        name, started_s = min(cpu_s, key=cpu_s.get), time.process_time()
        make, read = READERS[name]
        data = make()
        last_input.seek(0)
        last_input.truncate(last_input.write(data))
        # Unhandled, this signal ends the process, even in native code.
        signal.setitimer(signal.ITIMER_PROF, HANG_CPU_S)
        try:
            read(data)
            taken[name] += 1
        except DrawpointError as error:
            outcome("rejected", str(error), version=None, origin="push").model_dump_json()
            assert name == "config" or SECRET not in str(error)
        runs[name] += 1
        cpu_s[name] += (spent_s := time.process_time() - started_s)
        slowest_s = max(slowest_s, spent_s)
    signal.setitimer(signal.ITIMER_PROF, 0)
    for name in READERS:
        print(
            f"{name:8}{runs[name]:9,} inputs, {taken[name]:7,} valid, {cpu_s[name]:4.0f} s of CPU"
        )
    print(f"no finding; the slowest input took {slowest_s:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    random.seed(options.seed)
    faulthandler.enable()
    # A mutated graph may ask for any amount of memory.
    resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
    with tempfile.NamedTemporaryFile(buffering=0, prefix="fuzz-", delete=False) as last_input:
        print(f"the latest input is in {last_input.name}", flush=True)
        fuzz(options.seconds, last_input)
    Path(last_input.name).unlink()
