"""The fitted parts that judge a scene."""

from dataclasses import dataclass

from edge.vision.scene.cells import CellNet
from edge.vision.scene.pgrams import SignatureMap
from edge.vision.scene.texture import TextureModel


@dataclass(frozen=True)
class SceneModel:
    cell_net: CellNet
    signature_map: SignatureMap
    texture: TextureModel
