"""SSD on MobileNet v1, for COCO's 90 classes at 300 by 300."""

import math

from flatbuffers import flexbuffers

from benchmarks.architectures.layers import RELU6, Layers, Precision
from benchmarks.architectures.mobilenets import v1_features, widened
from tac_opt.model_builder import Model

CLASSES = 90
DETECTIONS = 10
DECODER_OPTIONS = {
    "max_detections": DETECTIONS,
    "max_classes_per_detection": 1,
    "num_classes": CLASSES,
    "nms_score_threshold": 0.0,
    "nms_iou_threshold": 0.6,
    "x_scale": 10.0,
    "y_scale": 10.0,
    "w_scale": 5.0,
    "h_scale": 5.0,
}


def predict(layers: Layers, maps: list[int], values_per_box: int) -> int:
    parts = []
    for x, anchors in zip(maps, [3, 6, 6, 6, 6, 6], strict=True):
        y = layers.conv(x, anchors * values_per_box, linear=True)
        boxes = math.prod(layers.graph.shape(y)) // values_per_box
        parts.append(layers.reshape(y, [1, boxes, values_per_box]))
    return layers.concatenate(*parts, axis=1)


def ssd_mobilenet_v1(precision: Precision, width: float = 1) -> Model:
    layers = Layers(precision, RELU6)
    graph = layers.graph
    features = v1_features(layers, layers.image(300), width)
    maps = [features[10], features[12]]
    for channels in (512, 256, 256, 128):
        x = layers.conv(maps[-1], widened(channels // 2, width))
        maps.append(layers.conv(x, widened(channels, width), 3, 2))
    boxes = predict(layers, maps, 4)
    scores = layers.op("logistic", predict(layers, maps, CLASSES + 1))
    anchors = layers.constant(graph.shape(boxes)[1:])
    shapes = [[1, DETECTIONS, 4], [1, DETECTIONS], [1, DETECTIONS], [1]]
    outputs = [graph.tensor(shape) for shape in shapes]
    decoder = graph.operator("TFLite_Detection_PostProcess", [boxes, scores, anchors], outputs)
    decoder.customOptions = list(flexbuffers.Dumps(DECODER_OPTIONS))
    graph.returns(*outputs)
    return layers.model
