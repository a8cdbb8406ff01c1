"""The frames that scene_gate.py judges. None is drawn by the code that the gate was fitted on."""

from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np

from edge.simulation import Boulder, random_scene, render
from edge.training.augment import underground
from edge.training.picture import Picture
from tests.support.views import grainy, to_bytes, zoomed

_SKIMAGE = (
    "astronaut.png brick.png camera.png cell.png chelsea.png chessboard_RGB.png clock_motion.png "
    "coffee.png coins.png color.png grass.png horse.png hubble_deep_field.jpg ihc.png logo.png "
    "moon.png motorcycle_left.png page.png phantom.png retina.jpg rocket.jpg text.png"
)
SIZE = 960, 540


def read_all(folder):
    paths = sorted(p for p in Path(folder).rglob("*.[jp][pn]g") if p.parent.name != "labels")
    return [cv2.imread(str(path)) for path in paths]


def bundled_photos():
    paths = [files("skimage") / "data" / name for name in _SKIMAGE.split()]
    paths += [files("sklearn") / "datasets/images" / name for name in ("china.jpg", "flower.jpg")]
    return [cv2.imread(str(path)) for path in paths]


def grey(image):
    return to_bytes(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))


def dim_and_dusty(image, seed):
    return underground(lambda: Picture("", image, None), seed).image


def pile(seed, **changes):
    return render(random_scene(seed, *SIZE).model_copy(update=changes)).image


def boulder(seed):
    scene = random_scene(seed, *SIZE)
    size_mm = min(scene.mm_per_px * SIZE[1] * 0.85, scene.range_mm / 1.6, 5000)
    return pile(seed, boulder=Boulder(size_mm=size_mm))


def usable(rocks, simulated):
    """(kind, picture) for each real picture and its variations, then simulated piles."""
    for seed, image in enumerate(rocks):
        yield "as taken", image
        image = zoomed(image, min(1024 / max(image.shape), 1))
        yield "grey", grey(image)
        yield "dim, dusty and noisy", dim_and_dusty(image, seed)
        yield (
            "a quarter of the light",
            grainy(image * np.float32(0.25), np.random.default_rng(seed)),
        )
        if max(image.shape) >= 800:
            yield "300 px wide", zoomed(image, 300 / image.shape[1])
            yield "a 400 px tile", image[-400:, :400].copy()
        if seed % 8 == 0:
            yield "enlarged four times", zoomed(image, 4)
    for seed in range(simulated):
        yield "simulated pile", pile(seed)
        if seed % 2:
            yield "simulated, a boulder over half the height", boulder(seed)


def loader(image, rng):
    """A body, a cab and two wheels over a third to two thirds of the picture."""
    height, width = image.shape[:2]
    drawn, top = image.copy(), int(height * rng.uniform(0.3, 0.6))
    colour = [(20, 190, 235), (20, 110, 220), (90, 90, 90), (200, 200, 200)][rng.integers(4)]
    cv2.rectangle(drawn, (width // 12, top), (width, height), colour, -1)
    cv2.rectangle(drawn, (width // 2, top // 2), (width * 5 // 6, top), colour, -1)
    cv2.rectangle(drawn, (width * 6 // 11, top * 2 // 3), (width * 3 // 4, top), (60, 50, 40), -1)
    for x in (width // 3, width * 4 // 5):
        cv2.circle(drawn, (x, height * 9 // 10), height // 6, (25, 25, 25), -1)
        cv2.circle(drawn, (x, height * 9 // 10), height // 16, colour, -1)
    return grainy(drawn, rng, 3)


def spoilt(image, photo, rng):
    side, (height, width) = np.sqrt(image.size / 3), image.shape[:2]
    yield "dark", grainy(image * np.float32(rng.uniform(0.01, 0.06)), rng)
    yield "glare", to_bytes(image * np.float32(rng.uniform(3.5, 6)) + 40)
    y, x = np.ogrid[:height, :width]
    lamp = np.exp(-((x - width / 2) ** 2 + (y - height / 2) ** 2) / (0.35 * side) ** 2)
    yield "glare", to_bytes(image + 600 * lamp[..., None].astype(np.float32))
    yield "blur", grainy(cv2.GaussianBlur(image, (0, 0), side * rng.uniform(0.006, 0.02)), rng)
    yield "motion blur", grainy(cv2.blur(image, (int(side * rng.uniform(0.03, 0.08)), 1)), rng)
    veil = np.float32(rng.uniform(0.85, 0.95))
    yield "thick dust", grainy(image * (1 - veil) + veil * np.float32(rng.uniform(130, 200)), rng)
    yield "a drawn loader over part", loader(image, rng)
    hidden, cut = image.copy(), int(width * rng.uniform(0.45, 0.7))
    hidden[:, :cut] = cv2.resize(photo, (cut, height), interpolation=cv2.INTER_AREA)
    yield "a photo over part", hidden


def clouds(rng, sigmas_px):
    fields = [rng.standard_normal(SIZE[::-1], np.float32) for _ in sigmas_px]
    fields = [cv2.GaussianBlur(f, (0, 0), s) for f, s in zip(fields, sigmas_px, strict=True)]
    return sum(field / field.std() for field in fields)


def drawn(rng):
    y, x = np.indices(SIZE[::-1])
    level, step = rng.uniform(70, 170), int(rng.integers(16, 80))
    concrete = level + rng.uniform(2, 9) * clouds(rng, [0.6, 3, 14])
    yield "concrete", to_bytes(concrete)
    lumps = np.gradient(clouds(rng, [rng.uniform(2, 6), 8]))[0]
    shotcrete = concrete + lumps / lumps.std() * rng.uniform(8, 25)
    yield "shotcrete", to_bytes(shotcrete)
    yield "mesh", to_bytes(np.where((x % step < 3) | (y % step < 3), 40, shotcrete))
    joints = (y % step < 5) | ((x + y // step * step) % (2 * step) < 5)
    yield "bricks", to_bytes(np.where(joints, rng.choice([40, 200]), concrete))
    yield "checkerboard", to_bytes(40 + (x // step + y // step) % 2 * level)
    yield "gradient", to_bytes(x * level / SIZE[0] + y / 8)
    yield "noise", rng.integers(0, 256, (*SIZE[::-1], 3), np.uint8)
    yield "noise", to_bytes(level + 35 * clouds(rng, [rng.uniform(0.3, 5)]))
    page = to_bytes(np.full(x.shape, level + 70))
    for row in range(30, SIZE[1], step):
        cv2.putText(page, "No signal 0123. " * 9, (row % 50, row), 0, step / 40, (20, 20, 20), 2)
    yield "text", page


def underground_things(image, rng):
    """Kinds that neither the fit nor the choice of limits has seen."""
    (width, height), (y, x) = SIZE, np.indices(SIZE[::-1])
    lamp = 1 / (1 + ((x - rng.uniform(0.3, 0.7) * width) ** 2 + (y - height / 2) ** 2) / 400**2)
    ground = rng.uniform(90, 170) + 6 * clouds(rng, [0.7, 4, 20])
    tread = (np.sin((y + abs(x % 480 - 120)) / 7) > 0) & (x % 480 < 240)
    yield "a floor with tyre tracks", grainy((ground - 25 * tread) * lamp, rng)
    puddles = clouds(rng, [30]) > 0.7
    yield "a floor with puddles", grainy(np.where(puddles, 35 + 120 * lamp**4, ground * lamp), rng)
    scratches = cv2.blur(clouds(rng, [0.7]), (1, 60)) * 40 + 10 * clouds(rng, [12])
    teeth = y > height * 0.75 + abs(x % 160 - 80)
    steel = np.where(teeth, 25, 110 + scratches - 40 * (x % 240 < 14)) * lamp
    yield "a steel bucket", grainy(steel[..., None] * (0.8, 0.9, 1.1), rng)
    person, middle = cv2.resize(image, SIZE), int(width * rng.uniform(0.4, 0.6))
    cv2.ellipse(person, (middle, height), (420, 400), 0, 0, 360, (20, 110, 240), -1)
    person[400:440][person[400:440, :, 2] == 240] = 210
    cv2.circle(person, (middle, 130), 110, (120, 150, 200), -1)
    cv2.ellipse(person, (middle, 100), (135, 100), 0, 180, 360, (235, 235, 235), -1)
    yield "a drawn person", grainy(person * (lamp * (1 + 0.06 * clouds(rng, [9])))[..., None], rng)
    yield "colour bars", to_bytes(rng.integers(0, 2, (8, 3))[x * 8 // width] * 190)
    smeared = cv2.resize(image, SIZE)
    smeared[height // 6 :] = smeared[height // 6]
    yield "a smeared video frame", smeared
    cloud = np.clip(0.92 + 0.05 * clouds(rng, [40]), 0, 1)[..., None]
    billows = (150 + 15 * clouds(rng, [8, 25]))[..., None]
    yield "billowing dust", grainy(cv2.resize(image, SIZE) * (1 - cloud) + cloud * billows, rng)


def unusable(rocks, photos):
    rng = np.random.default_rng(0)
    for seed, photo in enumerate(photos):
        yield "photos of other things", photo
        yield "photos of other things", grey(photo)
        yield "photos of other things", dim_and_dusty(photo, seed)
        yield "photos of other things", cv2.resize(photo, (1280, 720))
    for k, image in enumerate(rocks):
        yield from spoilt(
            zoomed(image, min(1024 / max(image.shape), 1)), photos[k % len(photos)], rng
        )
    for _ in range(15):
        yield from drawn(rng)
    for image in rocks[:10]:
        yield from underground_things(image, rng)
