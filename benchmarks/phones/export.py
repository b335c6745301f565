"""Exports architectures that Qualcomm AI Hub has timed, with untrained weights.

python benchmarks/phones/export.py FOLDER [NAME ...]

It needs litert-torch 0.10, torchvision, timm and transformers, in an environment of their own.
Each NAME.tflite is named as in the `model` column of phone_latencies.csv, with the component after
a dot if the model has several. NAME.npz holds one input to calibrate on. Files that exist are kept.

The variants and input sizes are those in the source of qai-hub-models 0.65.0. Qualcomm's own
exports differ a little: they take NHWC images and normalize them, and some have their attention
rewritten for the NPU.
"""

import argparse
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import litert_torch
import numpy as np
import timm
import torch
import torchvision
import transformers
from torch import nn

#: A network and its input.
Example = tuple[Any, Any]


class Function(nn.Module):  # type: ignore[misc]
    """A module whose forward is `call(x, *parts)`."""

    def __init__(self, call: Callable[..., Any], *parts: Any) -> None:
        super().__init__()
        self.call, self.parts = call, nn.ModuleList(parts)

    def forward(self, x: Any) -> Any:
        return self.call(x, *self.parts)


def image(height: int, width: int | None = None, channels: int = 3) -> Any:
    return torch.rand(1, channels, height, width or height)


def from_torchvision(name: str, size: int = 224, **options: Any) -> Example:
    return torchvision.models.get_model(name, weights=None, **options), image(size)


def from_timm(name: str, size: int = 224) -> Example:
    return timm.create_model(name), image(size)


def first_output(model: Any) -> Any:
    return Function(lambda x, model: model(x)[0], model)


def conv(inputs: int, outputs: int, size: int = 3) -> Any:
    return nn.Conv2d(inputs, outputs, size, padding=size // 2)


def conv_stack(channels: list[int], activation: Callable[[int], Any]) -> Any:
    """3x3 convolutions through these numbers of channels, each with an activation."""
    return nn.Sequential(
        *(layer for a, b in pairwise(channels) for layer in (conv(a, b), activation(b)))
    )


def residual(*layers: Any) -> Any:
    return Function(lambda x, body: x + body(x), nn.Sequential(*layers))


def relu(_channels: int) -> Any:
    return nn.ReLU()


def dncnn() -> Example:
    noise = nn.Sequential(conv_stack([1, *[64] * 16], relu), conv(64, 1))
    return Function(lambda x, noise: x - noise(x), noise), image(256, channels=1)


def quicksrnet(width: int, depth: int) -> Example:
    body = conv_stack([3, *[width] * (depth + 1), 48], lambda _: nn.ReLU6())
    return nn.Sequential(body, nn.PixelShuffle(4)), image(128)


def real_esrgan_general() -> Example:
    body = nn.Sequential(conv_stack([3, *[64] * 33], nn.PReLU), conv(64, 48), nn.PixelShuffle(4))
    upsample = nn.Upsample(scale_factor=4)
    return Function(lambda x, body, skip: body(x) + skip(x), body, upsample), image(128)


def srgan() -> Example:
    blocks = [residual(conv(64, 64), nn.PReLU(), conv(64, 64)) for _ in range(16)]
    doublings = [nn.Sequential(conv(64, 256), nn.PixelShuffle(2), nn.PReLU()) for _ in range(2)]
    trunk = residual(*blocks, conv(64, 64))
    return nn.Sequential(conv(3, 64, 9), nn.PReLU(), trunk, *doublings, conv(64, 3, 9)), image(128)


def unet() -> Example:
    def level(inputs: int, width: int) -> Any:
        encode = conv_stack([inputs, width, width], relu)
        if width == 1024:
            return encode
        upsample = nn.ConvTranspose2d(2 * width, width, 2, stride=2)
        below = nn.Sequential(nn.MaxPool2d(2), level(width, 2 * width), upsample)
        join = Function(lambda x, below: torch.cat([x, below(x)], 1), below)
        return nn.Sequential(encode, join, conv_stack([2 * width, width, width], relu))

    return nn.Sequential(level(3, 64), conv(64, 2, 1)), image(640, 1280)


def fcn() -> Example:
    model = torchvision.models.segmentation.fcn_resnet50(weights=None, weights_backbone=None)
    return Function(lambda x, model: model(x)["out"].argmax(1), model), image(520)


def yamnet() -> Example:
    model = timm.create_model("mobilenetv1_100", in_chans=1, num_classes=521, pad_type="same")
    return model, image(96, 64, channels=1)


def segformer() -> Example:
    config = transformers.SegformerConfig(num_labels=150)
    return first_output(transformers.SegformerForSemanticSegmentation(config)), image(512)


def depth_anything() -> Example:
    model = transformers.DepthAnythingForDepthEstimation(transformers.DepthAnythingConfig())
    return first_output(model), image(518)


def trocr_encoder() -> Example:
    config = transformers.DeiTConfig(
        hidden_size=384, num_attention_heads=6, intermediate_size=1536, image_size=384
    )
    return first_output(transformers.DeiTModel(config, add_pooling_layer=False)), image(384)


def distil_whisper_encoder() -> Example:
    config = transformers.WhisperConfig(
        d_model=768, encoder_layers=12, encoder_attention_heads=12, encoder_ffn_dim=3072
    )
    return first_output(transformers.WhisperModel(config).encoder), torch.rand(1, 80, 3000)


def tokens(count: int) -> Any:
    return torch.randint(1, 1000, (1, count), dtype=torch.int32)


def minilm() -> Example:
    config = transformers.BertConfig(
        hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536
    )
    model = transformers.BertModel(config, add_pooling_layer=False)
    return Function(lambda x, model: model(x, x > 0)[0].mean(1), model), tokens(128)


def masked_language_model(config: Any) -> Example:
    model = transformers.AutoModelForMaskedLM.from_config(config)
    return Function(lambda x, model: model(x, x > 0)[0][:, 1].argmax(-1), model), tokens(384)


def albert() -> Example:
    return masked_language_model(
        transformers.AlbertConfig(hidden_size=768, num_attention_heads=12, intermediate_size=3072)
    )


NETWORKS: dict[str, Callable[[], Example]] = {
    "squeezenet1_1": lambda: from_torchvision("squeezenet1_1"),
    "resnet18": lambda: from_torchvision("resnet18"),
    "dncnn": dncnn,
    "quicksrnetsmall": lambda: quicksrnet(32, 2),
    "quicksrnetmedium": lambda: quicksrnet(32, 5),
    "quicksrnetlarge": lambda: quicksrnet(64, 11),
    "real_esrgan_general_x4v3": real_esrgan_general,
    "srgan": srgan,
    "yamnet": yamnet,
    "minilm_v2": minilm,
    "mobilenet_v2": lambda: from_torchvision("mobilenet_v2"),
    "mobilenet_v3_small": lambda: from_torchvision("mobilenet_v3_small"),
    "mobilenet_v4": lambda: from_timm("mobilenetv4_conv_medium"),
    "mnasnet05": lambda: from_torchvision("mnasnet0_5"),
    "shufflenet_v2": lambda: from_torchvision("shufflenet_v2_x0_5"),
    "googlenet": lambda: from_torchvision("googlenet", aux_logits=False, init_weights=False),
    "resnet50": lambda: from_torchvision("resnet50"),
    "resnext50": lambda: from_torchvision("resnext50_32x4d"),
    "regnet": lambda: from_torchvision("regnet_x_3_2gf"),
    "regnet_y_800mf": lambda: from_torchvision("regnet_y_800mf"),
    "vit": lambda: from_torchvision("vit_b_16"),
    "swin_tiny": lambda: from_torchvision("swin_t"),
    "segformer_base": segformer,
    "levit": lambda: from_timm("levit_128s"),
    "efficientformer": lambda: from_timm("efficientformer_l1"),
    "mobile_vit": lambda: from_timm("mobilevit_s", 256),
    "efficientnet_lite4": lambda: from_timm("tf_efficientnet_lite4", 300),
    "efficientnet_b4": lambda: from_torchvision("efficientnet_b4", 380),
    "inception_v3": lambda: from_torchvision(
        "inception_v3", 299, aux_logits=False, init_weights=False
    ),
    "densenet121": lambda: from_torchvision("densenet121"),
    "distil_bert_base_uncased_hf": lambda: masked_language_model(transformers.DistilBertConfig()),
    "trocr.encoder": trocr_encoder,
    "convnext_base": lambda: from_torchvision("convnext_base"),
    "fcn_resnet50": fcn,
    "unet_segmentation": unet,
    "wideresnet50": lambda: from_torchvision("wide_resnet50_2"),
    "efficientvit_b2_cls": lambda: from_timm("efficientvit_b2"),
    "depth_anything": depth_anything,
    "efficientnet_v2_s": lambda: from_torchvision("efficientnet_v2_s", 384),
    "dla102x": lambda: from_timm("dla102x"),
    "albert_base_v2_hf": albert,
    "resnet101": lambda: from_torchvision("resnet101"),
    "inception_v4": lambda: from_timm("inception_v4", 299),
    "beit": lambda: from_timm("beit_base_patch16_224"),
    "repvit": lambda: from_timm("repvit_m2_3"),
    "distil_whisper.encoder": distil_whisper_encoder,
}


def export(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    model, x = NETWORKS[name]()
    # Fresh biases, scales and some last layers are all zeros or ones, which the converter would
    # fold away, though it keeps those of a trained network.
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.min() == parameter.max():
                parameter.add_(0.02 * torch.randn_like(parameter))
    np.savez(folder / f"{name}.npz", args_0=x.numpy())
    litert_torch.convert(model.eval(), (x,)).export(str(folder / f"{name}.tflite"))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help="by default, all")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(NETWORKS):
        parser.error(f"no network is called {min(unknown)}; choose from {', '.join(NETWORKS)}")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.names or NETWORKS:
        if not (arguments.folder / f"{name}.tflite").exists():
            start = time.process_time()
            export(name, arguments.folder)
            print(f"{name}: {time.process_time() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main()
