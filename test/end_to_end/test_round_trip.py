"""Nothing that a file can hold is lost on the way through any format."""

import io
import itertools
import re
import struct
import zipfile

import numpy as np
import pytest
from conftest import ROOT
from contents import buffer_bytes, contents, metadata, unpack
from inference import invoke, load

from tac_opt.litert import schema
from tac_opt.model_builder import Model, affine, table


@pytest.fixture
def convert(tac_opt, tmp_path):
    """Converts directly and through both MLIR formats, which must all give the same file."""

    def run(data):
        (tmp_path / "source.tflite").write_bytes(data)
        tac_opt("source.tflite", "-o", "direct.tflite")
        for between in ("model.mlir", "model.mlirbc"):
            tac_opt("source.tflite", "-o", between)
            tac_opt(between, "-o", "again.tflite")
            assert (tmp_path / "again.tflite").read_bytes() == (
                tmp_path / "direct.tflite"
            ).read_bytes()
        return tmp_path / "direct.tflite"

    return run


@pytest.fixture
def assert_survives(convert, tmp_path):
    def check(model):
        result = convert(model.to_bytes())
        assert contents(result) == contents(tmp_path / "source.tflite")
        return result

    return check


def reading(make_tensors):
    """A model in which a custom op reads the given tensors."""
    model = Model()
    output = model.main.tensor([1])
    model.main.operator("Reader", make_tensors(model.main), [output])
    model.main.returns(output)
    return model


def with_data(graph, shape, dtype, data, **fields):
    return graph.tensor(shape, dtype, buffer=graph.model.buffer(data), **fields)


def test_every_element_type(assert_survives):
    names = [name for name in vars(schema.TensorType) if name.isupper()]
    assert_survives(
        reading(
            lambda g: (
                [g.input([2], name) for name in names]
                + [with_data(g, [3], name, bytes(range(200, 248))) for name in names]
            )
        )
    )


def test_small_constants_keep_their_bits(assert_survives):
    nan = np.frombuffer(struct.pack("<2I", 0x7FA00001, 0x80000000), np.float32)
    assert_survives(
        reading(
            lambda g: [
                g.constant(nan),
                g.constant([True, False, True], "bool"),
                with_data(g, [2], "bool", b"\x02\x00"),
                with_data(g, [3], "int4", b"\x21\x03"),
                g.constant([7, 7, 7], "int64"),
                g.constant(np.zeros((0, 3))),
                g.constant(1.5, hasRank=False),
            ]
        )
    )


def test_shapes_and_names(assert_survives):
    subtype = table("VariantSubType", shape=[-1, 2], type=schema.TensorType.INT32, hasRank=True)
    assert_survives(
        reading(
            lambda g: [
                g.input([1, 4], shapeSignature=[-1, 4]),
                g.input([8, 4], shapeSignature=[-1, 4]),
                g.input([-1, 4]),
                g.input([2, 4], shapeSignature=[3]),
                g.input([], hasRank=False),
                g.input([], "variant", variantTensors=[subtype]),
                g.input([1], name=None),
                g.input([1], name=""),
                g.input([1], name=b'not utf-8 \xff, "quoted"\n'),
                g.tensor([4], isVariable=True),
                g.tensor([64], "uint8", name="scratch"),
                -1,
            ]
        )
    )


def test_quantization_that_quant_types_cannot_hold(assert_survives):
    def parameters(**fields):
        return table("QuantizationParameters", **fields)

    custom = parameters(detailsType=1, details=table("CustomQuantization", custom=[1, 2, 3]))
    cases = [
        ("int8", affine([0.1, 0.2], 3)),
        ("uint8", affine(1 / 3, 300)),
        ("int64", affine([1.79565359e-6, 1e-20])),
        ("int8", affine([0.0, 0.5])),
        ("int8", affine(1e-42)),
        ("int32", affine([0.1, 0.2], axis=3)),
        ("int8", affine(0.5, axis=3)),
        ("int8", parameters(scale=[0.1, 0.2], zeroPoint=[0])),
        ("float32", affine(0.5)),
        ("float32", parameters(min=[-0.1], max=[-0.1])),
        ("int8", parameters(min=[-1], max=[1 / 3], scale=[0.1], zeroPoint=[0])),
        ("int8", custom),
    ]
    assert_survives(reading(lambda g: [g.constant([1, 2], t, quantization=q) for t, q in cases]))


def test_blockwise_scales_move_with_their_tensor(assert_survives):
    def tensors(graph):
        scales = graph.constant(np.ones((2, 2)), "float16")
        zeros = graph.constant(np.ones((2, 2)), "int32")
        blockwise = table("BlockwiseQuantization", scales=scales, zeroPoints=-1, blockSize=2)
        blockwise.blockShape = [1, 2]
        multi_axis = table("MultiAxisQuantization", scales=scales, zeroPoints=zeros, blockSize=2)
        multi_axis.quantizedDimensions = [0, 1]
        return [
            with_data(
                graph,
                [2, 4],
                "int4",
                b"abcd",
                quantization=table("QuantizationParameters", detailsType=kind, details=details),
            )
            for kind, details in ((2, blockwise), (3, multi_axis))
        ]

    assert_survives(reading(tensors))


@pytest.mark.parametrize("kind", ["Int32Vector", "Uint16Vector", "Uint8Vector"])
def test_sparse_constants(assert_survives, kind):
    dimension = table("DimensionMetadata", format=schema.DimensionType.SPARSE_CSR)
    dimension.arraySegmentsType = dimension.arrayIndicesType = getattr(
        schema.SparseIndexVector, kind
    )
    dimension.arraySegments = table(kind, values=[0, 200])
    dimension.arrayIndices = table(kind, values=list(range(200)))
    rows = table("DimensionMetadata", denseSize=1)
    sparsity = table("SparsityParameters", traversalOrder=[0, 1], dimMetadata=[rows, dimension])
    assert_survives(
        reading(
            lambda g: [
                with_data(
                    g, [1, 999], "int8", bytes(200), sparsity=sparsity, quantization=affine(0.5)
                )
            ]
        )
    )


def test_external_buffers_are_kept(assert_survives):
    model = reading(lambda g: [g.tensor([4], externalBuffer=0x80000001)])
    model.root.externalBufferGroups = [table("ExternalBufferGroup", name="weights.bin")]
    model.root.externalBuffers = [
        table("ExternalBuffer", id=0x80000001, offset=64, length=16, packing="unpacked")
    ]
    assert_survives(model)


def test_operators_signatures_and_metadata(assert_survives):
    model = Model()
    model.root.description = "about"
    graph = model.main
    x = graph.input([2])
    hidden = graph.op("neg", x)
    graph.op("abs", x, name="unused")
    graph.constant([1, 2], name="unread")
    outputs = [graph.tensor([2], name="same"), -1, graph.tensor([2], name="same")]
    op = graph.operator("Mine", [hidden], outputs, table("SoftmaxOptions", beta=2.0))
    op.customOptions, op.mutatingVariableInputs = list(range(256)) * 8, [True]
    op.intermediates = [graph.tensor([0], "int16", quantization=affine(0.25))]
    op.debugMetadataIndex = graph.root.debugMetadataIndex = 4
    model.set_version("neg", 9)
    graph.returns(outputs[2], x, outputs[2], signature="serve")
    model.root.signatureDefs[0].outputs.append(table("TensorMap", name="extra", tensorIndex=hidden))
    for name in ("main", None):
        model.subgraph(name).returns()
    model.metadata("twice", b"first")
    model.metadata("twice", bytes(5000))
    model.metadata("model_control_dependencies", bytes([1, 3, 1, 2, 4, 0, 0]))
    model.root.metadataBuffer = [model.buffer(b"old")]
    assert_survives(model)


def test_builtin_newer_than_the_schema(assert_survives):
    model = reading(lambda g: [g.input([1])])
    model.root.operatorCodes[0] = table("OperatorCode", builtinCode=250, deprecatedBuiltinCode=127)
    assert_survives(model)


OUR_SCHEMA = "".join(path.read_text() for path in ROOT.glob("flatbuffer/schema/*.fbs"))
OUR_TABLES = dict(re.findall(r"table (\w+) \{([^}]*)\}", OUR_SCHEMA))


def filled(name):
    """An option table with no field at its default, but for any that a newer runtime has added."""
    options = table(name)
    for key, default in list(vars(options).items())[: OUR_TABLES[name].count(";")]:
        if key in {"container", "sharedName", "name", "callTargetName", "backendConfig"}:
            value = "text"
        elif default is None:
            value = [1, 1]
        elif isinstance(default, bool):
            value = not default
        elif isinstance(default, float):
            value = 0.1
        elif key in {"compositeAttributesFormat", "kernelType"}:
            value = default
        else:
            value = 1 if default != 1 else 2
        setattr(options, key, value)
    return options


TABLES = [
    name
    for union in (schema.BuiltinOptions, schema.BuiltinOptions2)
    for name in vars(union)
    if OUR_TABLES.get(name)
]


def test_every_field_of_every_option_table(assert_survives):
    model = Model()
    for name in TABLES:
        model.main.operator("Mine", [], [], filled(name))
    model.subgraph("body")
    assert_survives(model)


def test_options_become_attributes_of_their_own_op(tac_opt, tmp_path):
    by_name = {name.lower().removesuffix("options"): name for name in TABLES}
    others = {
        "max_pool_2d": "Pool2DOptions",
        "mean": "ReducerOptions",
        "multinomial": "RandomOptions",
    }
    others |= {
        "l2_normalization": "L2NormOptions",
        "unidirectional_sequence_rnn": "SequenceRNNOptions",
    }
    kinds = [name.lower() for name in vars(schema.BuiltinOperator) if name.isupper()]
    pairs = {kind: by_name.get(kind.replace("_", "")) or others.get(kind) for kind in kinds}
    generic = [
        k for k in kinds if k == "call" or (k.startswith("stablehlo") and "composite" not in k)
    ]

    def converts(kind, inputs, outputs):
        model = Model()
        operands = [model.main.input([], hasRank=False) for _ in range(inputs)]
        results = [model.main.tensor([1]) for _ in range(outputs)]
        model.main.operator(kind, operands, results, filled(pairs[kind]))
        body = model.subgraph("body")
        body.returns(body.input([1]))
        model.save(tmp_path / "source.tflite")
        return tac_opt.attempt("source.tflite", "-o", "model.mlir").returncode == 0

    for kind in filter(pairs.get, set(kinds) - set(generic)):
        counts = itertools.product([1, 2, 3, 4, 5, 0, 12, 24, 48], [1, 2, 0])
        assert any(converts(kind, *count) for count in counts), kind
        assert "tfl.options" not in (tmp_path / "model.mlir").read_text(), kind
        tac_opt("model.mlir", "-o", "again.tflite")
        assert contents(tmp_path / "again.tflite") == contents(tmp_path / "source.tflite"), kind


def test_shared_buffers_stay_shared_and_are_aligned(assert_survives):
    def tensors(graph):
        buffer = graph.model.buffer(bytes(range(250)) * 4)
        return [graph.tensor([250], buffer=buffer), graph.tensor([1000], "int8", buffer=buffer)]

    written = assert_survives(reading(tensors)).read_bytes()
    assert written.count(bytes(range(250)) * 4) == 1
    assert written.index(bytes(range(250))) % 16 == 0


def test_offset_buffers_and_large_custom_options(assert_survives, convert, tmp_path):
    model = reading(lambda g: [g.tensor([100], buffer=g.model.buffer(b""))])
    model.root.buffers[1] = table("Buffer", offset=2001, size=400)
    op = model.main.root.operators[0]
    op.largeCustomOptionsOffset, op.largeCustomOptionsSize = 2401, 99
    model.metadata("buffer_location", b"outside flatbuffers")
    result = convert(model.to_bytes().ljust(2001, b"\0") + bytes(range(1, 251)) * 2)
    written = unpack(result).buffers[1]
    assert written.offset % 16 == 0
    assert buffer_bytes(result, written) == (bytes(range(1, 251)) * 2)[:400]
    assert contents(result)["subgraphs"] == contents(tmp_path / "source.tflite")["subgraphs"]


@pytest.mark.parametrize("is_absolute", [True, False])
def test_appended_archive(convert, is_absolute):
    data = reading(lambda g: [g.input([1])]).to_bytes()
    stream = io.BytesIO(data if is_absolute else b"")
    with zipfile.ZipFile(stream, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog\n")
        archive.writestr("vocabulary.txt", "a")
    result = convert(stream.getvalue() if is_absolute else data + stream.getvalue())
    with zipfile.ZipFile(result) as archive:
        assert archive.read("labels.txt") == b"cat\ndog\n"
        directory = archive.start_dir
    assert struct.unpack_from("<I", result.read_bytes(), -6)[0] == directory


@pytest.mark.parametrize("room", [0, 4096])
def test_bytes_that_a_custom_op_finds_by_offset_stay_there(convert, tac_opt, tmp_path, room):
    model = Model()
    x = model.main.input([1])
    model.main.operator("DISPATCH_OP", [x], [model.main.tensor([1])])
    model.main.returns(x)
    data = model.to_bytes() + bytes(room)
    program = b"compiled program" * 10
    convert(data + program)
    # A placement makes the flatbuffer longer, and a second run must still know the range.
    tac_opt("direct.tflite", "--config=pixel4", "-o", "placed.tflite", "--emit-devices=out")
    tac_opt("placed.tflite", "-o", "again.tflite")
    for name in ("direct.tflite", "placed.tflite", "again.tflite", "out/CPU.tflite"):
        assert (tmp_path / name).read_bytes()[len(data) :].startswith(program)
        assert load(tmp_path / name).get_input_details()[0]["shape"] == [1]


def test_offline_memory_plan_follows_its_tensors(convert):
    model = Model()
    y = model.main.tensor([1], name="y")
    model.main.operator("neg", [model.main.input([1], name="x")], [y])
    model.main.returns(y)
    model.metadata("OfflineMemoryAllocation", struct.pack("<5i", 0, 1, 2, 64, 16))
    result = convert(model.to_bytes())
    assert [t.name for t in unpack(result).subgraphs[0].tensors] == [b"x", b"y"]
    assert metadata(result)["OfflineMemoryAllocation"] == struct.pack("<5i", 0, 1, 2, 16, 64)


def test_handwritten_mlir_runs(tac_opt, tmp_path):
    (tmp_path / "model.mlir").write_text("""
        !f = tensor<2xf32>
        func.func @main(%x: !f, %limit: tensor<f32>) -> !f {
          %two = arith.constant dense<2.0> : !f
          %axis = arith.constant dense<0> : tensor<i32>
          %0 = "tfl.while"(%x) ({
          ^bb0(%a: !f):
            %sum = "tfl.sum"(%a, %axis) {keep_dims = false} : (!f, tensor<i32>) -> tensor<f32>
            %go = tfl.less(%sum, %limit) : (tensor<f32>, tensor<f32>) -> tensor<i1>
            "tfl.yield"(%go) : (tensor<i1>) -> ()
          }, {
          ^bb0(%a: !f):
            %b = tfl.mul %a, %two {fused_activation_function = "NONE"} : !f
            "tfl.yield"(%b) : (!f) -> ()
          }) : (!f) -> !f
          return %0 : !f
        }""")
    tac_opt("model.mlir", "-o", "model.tflite")
    inputs = [np.array([1, 2], np.float32), np.array(20, np.float32)]
    assert invoke(load(tmp_path / "model.tflite"), inputs)[0].tolist() == [8, 16]


@pytest.mark.parametrize("result", ["tensor<?xf32>", "tensor<*xf32>"])
def test_a_constant_with_a_vague_type_keeps_all_its_values(tac_opt, tmp_path, result):
    (tmp_path / "model.mlir").write_text(f"""
        func.func @main() -> {result} {{
          %0 = "tfl.pseudo_const"() {{value = dense<[1.0, 2.0]> : tensor<2xf32>}} : () -> {result}
          return %0 : {result}
        }}""")
    tac_opt("model.mlir", "-o", "model.tflite")
    assert invoke(load(tmp_path / "model.tflite"), [])[0].tolist() == [1, 2]


def test_computed_weights_may_have_a_stale_shape(assert_survives):
    model = Model()
    graph = model.main
    weights = graph.op("reshape", graph.input([4]), graph.constant([2, 2], "int32"), shape=[1])
    options = table("FullyConnectedOptions")
    graph.returns(graph.op("fully_connected", graph.input([1, 2]), weights, options=options))
    assert_survives(model)


def test_bytecode_names_the_options_so_that_ops_may_gain_more(tac_opt, tmp_path):
    tac_opt(ROOT / "examples/classifier_int8.tflite", "-o", "model.mlirbc")
    assert b"stride_h" in (tmp_path / "model.mlirbc").read_bytes()
