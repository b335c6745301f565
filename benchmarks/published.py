"""Published whole-model latencies, their sources, and which of them the fit may see.

python -m benchmarks.published

The GPU's precision is not stated in LiteRT's guide. That the DSP's runs were int8 is known
second-hand. Coral's "Embedded CPU" is taken to be the board's, its models uint8, and its SqueezeNet
version 1.0.

deeplabv3_f32.tflite and ssd_mobilenet_v1_uint8.tflite are deeplabv3.tflite and
coco_ssd_mobilenet_v1_1.0_quant_2018_06_29.tflite of tensorflow/tflite-support.
mobilenet_v2_int8.tflite is tf2_mobilenet_v2_1.0_224_ptq.tflite of google-coral/test_data, which is
the network that was timed, but not the file.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.architectures.layers import Precision
from benchmarks.common import print_table

GUIDE = "LiteRT at commit f674577, tflite/g3doc/performance/measurement.md"
SEGMENTATION = "LiteRT at commit f674577, tflite/g3doc/examples/segmentation/overview.md"
DETECTION = "LiteRT at commit f674577, tflite/g3doc/examples/object_detection/overview.md"
LITE = "https://github.com/tensorflow/tpu/blob/master/models/official/efficientnet/lite/README.md"
V4_PAPER = "https://arxiv.org/abs/2404.10518, Table 6"
CORAL = "https://coral.ai/docs/edgetpu/benchmarks"

# Billions of multiply-accumulates. The counts come from tensorflow/models, research/slim/nets
# (MobileNet v1, and v2 0.5 and 1.0); the MobileNetV4 paper (its own and the wide MobileNet v2s);
# EfficientNet-lite's README; huggingface/pytorch-image-models, results (Inception v4 and
# Inception-ResNet v2); albanie/convnet-burden (SqueezeNet); and, second-hand, arXiv 1409.4842
# (Inception v1).
GMACS = {
    "MobileNet v1": 0.569,
    "MobileNet v2 0.5": 0.097,
    "MobileNet v2 1.0": 0.3,
    "MobileNet v2 1.5": 0.7,
    "MobileNet v2 2.0": 1.1,
    "MobileNetV4-Conv-S": 0.2,
    "MobileNetV4-Conv-M": 1.0,
    "MobileNetV4-Conv-L": 5.9,
    "EfficientNet-lite0": 0.407,
    "EfficientNet-lite1": 0.631,
    "EfficientNet-lite2": 0.899,
    "EfficientNet-lite3": 1.44,
    "EfficientNet-lite4": 2.64,
    "SqueezeNet": 0.837,
    "Inception v1": 1.5,
    "Inception v4": 12.28,
    "Inception-ResNet v2": 13.18,
}
# All others are held out, on every device. Moving a network here once its error is known would
# make the held-out errors meaningless.
FITTED_NETWORKS = {
    "MobileNet v1",
    "MobileNet v2 0.5",
    "MobileNet v2 2.0",
    "MobileNetV4-Conv-L",
    "EfficientNet-lite0",
    "EfficientNet-lite2",
    "EfficientNet-lite4",
    "SqueezeNet",
    "Inception v1",
    "Inception v4",
}
# Their weights overflow the Edge TPU's memory, which no term of a cost model can express.
STREAMED_ON_TPU = {"Inception v4", "Inception-ResNet v2"}


@dataclass(frozen=True)
class Figure:
    system: str
    device: str
    precision: Precision
    network: str
    """One that benchmarks.networks rebuilds, or the name of a public .tflite file."""
    milliseconds: float
    source: str

    @property
    def is_fitted(self) -> bool:
        is_streamed = self.device == "TPU" and self.network in STREAMED_ON_TPU
        # benchmarks.phones.fit_gpu fits this device to other measurements.
        has_own_fit = (self.system, self.device) == ("pixel4", "GPU")
        return self.network in FITTED_NETWORKS and not is_streamed and not has_own_fit


Column = tuple[str, str, Precision]


def table(
    source: str, columns: list[Column], rows: dict[str, tuple[float, ...]]
) -> Iterator[Figure]:
    for network, times in rows.items():
        for (system, device, precision), milliseconds in zip(columns, times, strict=True):
            yield Figure(system, device, precision, network, milliseconds, source)


def phones(precision: Precision) -> list[Column]:
    """The Pixel 4's CPU and GPU, then the Pixel 3's."""
    return [(s, device, precision) for s in ("pixel4", "gpu-phone") for device in ("CPU", "GPU")]


SSD_TIMES = (29, 20, 46, 22)
FIGURES = [
    *table(
        GUIDE,
        phones("float32"),
        {
            "MobileNet v1": (14.0, 9.0, 23.9, 6.45),
            "SqueezeNet": (23.9, 11.1, 35.8, 9.5),
            "Inception v4": (324.1, 97.6, 486, 93),
            "Inception-ResNet v2": (272.6, 87.2, 422, 99.8),
        },
    ),
    *table(
        GUIDE,
        [("pixel4", "CPU", "uint8"), ("gpu-phone", "CPU", "uint8")],
        {"MobileNet v1": (5.0, 13.4)},
    ),
    *table(
        LITE,
        [("pixel4", "CPU", "float32"), ("pixel4", "CPU", "int8"), ("pixel4", "GPU", "float32")],
        {
            "EfficientNet-lite0": (12, 6.5, 9.0),
            "EfficientNet-lite1": (18, 9.1, 12),
            "EfficientNet-lite2": (26, 12, 16),
            "EfficientNet-lite3": (41, 18, 23),
            "EfficientNet-lite4": (76, 30, 36),
        },
    ),
    *table(
        V4_PAPER,
        [("pixel4", "DSP", "int8")],
        {
            "MobileNet v1": (3.2,),
            "MobileNet v2 0.5": (2.9,),
            "MobileNet v2 1.0": (3.9,),
            "mobilenet_v2_int8.tflite": (3.9,),
            "MobileNet v2 1.5": (5.6,),
            "MobileNet v2 2.0": (6.9,),
            "MobileNetV4-Conv-S": (2.4,),
            "MobileNetV4-Conv-M": (7.3,),
            "MobileNetV4-Conv-L": (20.8,),
        },
    ),
    *table(SEGMENTATION, phones("float32"), {"deeplabv3_f32.tflite": (23, 20, 37, 16)}),
    # The page gives the size of the float network, 27 MB, but links to one in 8 bits.
    *table(DETECTION, phones("float32"), {"SSD MobileNet v1": SSD_TIMES}),
    *table(DETECTION, phones("uint8"), {"ssd_mobilenet_v1_uint8.tflite": SSD_TIMES}),
    *table(
        CORAL,
        [("coral", "CPU", "uint8"), ("coral", "TPU", "uint8")],
        {
            "MobileNet v1": (164, 2.4),
            "MobileNet v2 1.0": (122, 2.6),
            "SqueezeNet": (232, 2),
            "Inception v1": (392, 4.1),
            "Inception v4": (3157, 102),
            "Inception-ResNet v2": (2852, 69),
            "SSD MobileNet v1": (353, 11),
        },
    ),
]


def main() -> None:
    print_table(
        ["System", "Device", "Precision", "Network", "ms", "Source"],
        [
            (f.system, f.device, f.precision, f.network, str(f.milliseconds), f.source)
            for f in FIGURES
        ],
    )


if __name__ == "__main__":
    main()
