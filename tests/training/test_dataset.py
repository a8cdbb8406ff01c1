import base64
import json

import cv2
import numpy as np
import PIL.Image
import pytest
from pycocotools import mask as coco_mask

from edge.errors import DrawpointError
from edge.training.dataset import open_dataset
from edge.training.outline_files import write_labelme
from edge.training.picture import IGNORE

TRUTH = np.zeros((40, 60), np.int32)
TRUTH[5:20, 5:30], TRUTH[22:38, 35:55] = 1, 2


@pytest.fixture
def folder(tmp_path):
    for name in ("images", "labels"):
        (tmp_path / name).mkdir()
    cv2.imwrite(tmp_path / "images" / "Pile 1.JPG", np.zeros((40, 60, 3), np.uint8))
    return tmp_path


def labels_of(folder):
    [picture] = open_dataset(folder).labelled
    return picture.read().labels


def assert_same_rocks(labels):
    assert len(set(zip(labels.flat, TRUTH.flat, strict=True))) == len(np.unique(labels)) == 3
    assert labels[0, 0] == 0


def labelme(folder, shapes, encoding="utf-8", width=60):
    document = {"shapes": shapes, "imageHeight": 40, "imageWidth": width}
    (folder / "images" / "Pile 1.json").write_text(json.dumps(document), encoding)


@pytest.mark.parametrize(
    "pixels",
    [
        (TRUTH * 300).astype(np.uint16),
        (TRUTH > 0).astype(np.uint8) * 255,
        np.array([[0, 0, 0], [255, 0, 0], [0, 255, 0]], np.uint8)[TRUTH],
    ],
    ids=["16-bit", "plain mask", "colours"],
)
def test_label_images_of_each_kind_give_the_same_rocks(folder, pixels):
    PIL.Image.fromarray(pixels).save(folder / "labels" / "pile 1.PNG")
    assert_same_rocks(labels_of(folder))


def test_proposed_outlines_are_marked_and_read_back(folder):
    path = folder / "images" / "Pile 1.json"
    write_labelme(path, "Pile 1.JPG", TRUTH, "sam")
    assert json.loads(path.read_text())["flags"] == {"model-labelled": True}
    assert_same_rocks(labels_of(folder))


def test_labelme_rectangles_and_masks_are_read_behind_a_bom(folder):
    png = base64.b64encode(cv2.imencode(".png", np.full((16, 20), 255, np.uint8))[1]).decode()
    shapes = [
        {"label": "Rock", "shape_type": "rectangle", "points": [[29, 19], [5, 5]]},
        {"label": "stone", "shape_type": "mask", "points": [[35, 22], [54, 37]], "mask": png},
    ]
    labelme(folder, shapes, "utf-8-sig")
    assert_same_rocks(labels_of(folder))


def test_fines_and_ignored_shapes_are_not_rocks(folder):
    box = {"shape_type": "rectangle"}
    labelme(
        folder,
        [
            box | {"label": "Fines", "points": [[0, 0], [9, 9]]},
            box | {"label": "__ignore__", "points": [[20, 20], [29, 29]]},
        ],
    )
    assert np.unique(labels_of(folder)).tolist() == [0, IGNORE]


def test_coco_polygons_and_run_lengths_are_read(folder):
    runs = coco_mask.encode(np.asfortranarray(TRUTH == 2, np.uint8))
    polygon = [5.5, 5.5, 29.5, 5.5, 29.5, 19.5, 5.5, 19.5]
    document = {
        "images": [{"id": 4, "file_name": "C:\\data\\Pile 1.JPG", "height": 40, "width": 60}],
        "annotations": [
            {"image_id": 4, "segmentation": [polygon]},
            {"image_id": 4, "segmentation": runs | {"counts": runs["counts"].decode()}},
        ],
    }
    (folder / "_annotations.coco.json").write_text(json.dumps(document))
    assert_same_rocks(labels_of(folder))


def test_labels_for_another_size_are_refused(folder):
    labelme(folder, [], width=120)
    with pytest.raises(DrawpointError, match="120 x 40 px, but the picture is 60 x 40"):
        labels_of(folder)


def test_two_sets_of_labels_for_one_picture_are_refused(folder):
    labelme(folder, [])
    cv2.imwrite(folder / "labels" / "Pile 1.png", TRUTH.astype(np.uint16))
    with pytest.raises(DrawpointError, match="labelled in 2 files"):
        open_dataset(folder)
