// For each builtin: the sizes, scales and weights past which one of its kernels aborts, hangs or
// computes wrong values. Each limit was read from the kernel's source, and holds for any input.
//
// A dynamic dimension counts as null in these expressions, and so is past any limit on its size.

include "llvm/TableGen/SearchableTable.td"

// The kernel sets.
defvar Xnnpack = ["XNNPACK"];
defvar Builtin = ["built-in"];
defvar Reference = ["reference"];
defvar Interpreter = !listconcat(Builtin, Reference);
defvar Everywhere = !listconcat(Xnnpack, Interpreter);

// `precisionList` names the precisions that have the limit, as `tfl::precisionOf` spells them.
// `measureName` is a case of tfl::Measure, which says what the expression gives.
class Limit<list<string> builtinList, list<string> kernelSets, string precisionList,
            string measureName, string boundExpression, string faultText> {
  string builtins = !interleave(builtinList, " ");
  string kernels = !if(!eq(!size(kernelSets), 2), !interleave(kernelSets, " and "),
                       !interleave(kernelSets, ", "));
  string precisions = precisionList;
  string measure = "Measure::" # measureName;
  string expression = boundExpression;
  string fault = faultText;
}

def KernelLimits : GenericTable {
  let FilterClass = "Limit";
  let CppTypeName = "KernelLimit";
  let Fields = ["builtins", "kernels", "precisions", "measure", "expression", "fault"];
  string TypeOf_measure = "code";
}

//===----------------------------------------------------------------------===//
// Convolutions and matrix products
//===----------------------------------------------------------------------===//

defvar Filters = ["conv_2d", "depthwise_conv_2d", "fully_connected", "transpose_conv"];
defvar Layers = Filters # ["batch_matmul"];
defvar Recurrent = ["lstm", "unidirectional_sequence_lstm", "svdf", "rnn",
                    "unidirectional_sequence_rnn"];

def LayerSum : Limit<Layers, Everywhere, "i8 u8 hybrid", "Accumulator", "2 ** 31 - 1",
    "a sum of products can overflow 32 bits">;
def RecurrentSum : Limit<Recurrent, Everywhere, "hybrid", "Accumulator", "2 ** 31 - 1",
    "a sum of products can overflow 32 bits">;
def LayerGain : Limit<Layers, Xnnpack, "i8 u8", "Gain", "255",
    "the result's scale is too fine for the operands'">;
// The interpreter shifts the sum left before it multiplies, if the gain is 1 or more.
def LayerGainOfLongSums : Limit<Layers, Interpreter, "i8 u8", "Gain",
    "max(1, 2 ** 13 * result.elements / op.macs)",
    "a long sum can overflow as it is rescaled">;
def ProductGain16 : Limit<Layers # ["mul"], Interpreter, "i16", "Gain", "1",
    "a product of 16-bit values can overflow as it is rescaled">;
// The rescaled sum is cut to 32 bits before it is clamped. Half of that range is left to the bias.
def LayerGain16 : Limit<Filters, Interpreter, "i16", "Gain", "2 ** 8 * result.elements / op.macs",
    "a long sum wraps after it is rescaled">;
def MatrixGain16 : Limit<["batch_matmul"], Interpreter, "i16", "Gain",
    "result.elements / op.macs",
    "a long sum wraps after it is rescaled">;
// Float kernels differ on these too, so the op is best left as it is.
def Activation : Limit<Filters # ["add", "sub", "mul", "div", "average_pool_2d", "max_pool_2d"],
    Interpreter, "i8 u8 i16 hybrid", "Condition",
    "fused_activation_function not in ['TANH', 'SIGN_BIT']",
    "only an activation that clamps can be fused">;

def FloatDepthwiseChannels : Limit<["depthwise_conv_2d"], Builtin, "f32", "Condition",
    "filter.shape[3] <= 4832",
    "it never returns with more than 4,832 channels">;

// On x86, the sum of a row of weights is kept in eight lanes of 16 bits.
def HybridRowSum : Limit<Recurrent # ["conv_2d", "fully_connected", "batch_matmul"], Interpreter,
    "hybrid", "LaneSum", "2 ** 15 - 512",
    "the sum of a long row of weights wraps">;
// Any leading axis may carry the batch, which an application can raise above 1.
def HybridLeadingAxes : Limit<["batch_matmul"], Interpreter, "hybrid", "Condition",
    "lhs.rank <= 3 and rhs.rank <= 3",
    "the scales of rows are misread if two leading sizes exceed 1">;
def HybridGroups : Limit<["conv_2d"], Interpreter, "hybrid", "Condition",
    "filter.per_axis or input.shape[3] == filter.shape[3]",
    "a grouped convolution needs a scale for each channel">;
def HybridDepthwise : Limit<["depthwise_conv_2d"], Interpreter, "hybrid", "Condition",
    "filter.per_axis or filter.shape[3] == 1",
    "the weights need a scale for each channel">;
def HybridBias : Limit<Filters, Xnnpack, "hybrid", "Condition",
    "not bias.producer",
    "the model does not load if an op computes or expands the bias">;

//===----------------------------------------------------------------------===//
// Integer LSTMs
//===----------------------------------------------------------------------===//

// The format adds the input gate to an op that couples it to the forget gate.
class LstmLimit<list<string> kernelSets, string condition, string faultText>
    : Limit<["unidirectional_sequence_lstm"], kernelSets, "i8", "Condition", condition, faultText>;

def LstmActivation : LstmLimit<Interpreter, "fused_activation_function == 'TANH'",
    "an integer LSTM applies tanh whatever its activation is">;
def LstmDiagonal : LstmLimit<Interpreter, "all(w.rank == 2 for w in operands[5:9] if w)",
    "an integer LSTM has no diagonal recurrent weights">;
def LstmGates : LstmLimit<["TFLite Micro"], "all(operands[1:9] + operands[12:16])",
    "an LSTM needs the weights and the bias of every gate">;
def LstmLayerNorm : LstmLimit<["TFLite Micro"], "not any(operands[20:])",
    "an LSTM has no layer normalization">;
def LstmPeepholes : LstmLimit<["TFLite Micro"], "not any(operands[9:12])",
    "an LSTM has no peepholes">;
def LstmProjection : LstmLimit<["TFLite Micro"], "not (projection_weights or projection_bias)",
    "an LSTM has no projection">;
// Each sum is rescaled to a step of 2^-12, which may start with a shift by twice that gain. Half of
// the range is left to the bias.
class LstmSumFits<string weights, string data> {
  string text = "all(255 * 127 * w.shape[-1] * max(1, 2 ** 13 * " # data #
                ".scale * w.scale) < 2 ** 30 for w in " # weights # " if w.scale)";
}
def LstmSum : LstmLimit<Interpreter,
    LstmSumFits<"operands[1:5]", "input">.text # " and " #
    LstmSumFits<"operands[5:9]", "result">.text # " and " #
    "all(all(abs(n) * max(1, 2 ** 13 * b.scale) < 2 ** 30 for n in b.values) "
    "for b in operands[12:16] if b.scale)",
    "the sum of a gate can overflow 32 bits">;

//===----------------------------------------------------------------------===//
// 4-bit weights, blocks and tables
//===----------------------------------------------------------------------===//

def NoNarrowKernel : Limit<["transpose_conv", "batch_matmul"] # Recurrent, Interpreter,
    "i8 u8 i16 hybrid", "Condition", "all(tensor.type != 'i4' for tensor in operands)",
    "there is none for 4-bit weights">;
def NarrowUnsigned : Limit<Filters, Interpreter, "u8", "Condition", "filter.type != 'i4'",
    "there is none for 4-bit weights with unsigned data">;
// The kernel for 16-bit data runs, but reads the packed weights as bytes.
def NarrowDepthwise : Limit<["depthwise_conv_2d"], Interpreter, "i16 hybrid", "Condition",
    "filter.type != 'i4'",
    "4-bit weights need int8 data">;
def NarrowZeroPoints : Limit<Filters, Everywhere, "i8 i16 hybrid", "Condition",
    "filter.type != 'i4' or not any(filter.zero_points)",
    "4-bit weights cannot have zero points">;
def WeightScale : Limit<Filters, Xnnpack, "hybrid", "LeastScale",
    "2 ** -24 if filter.blockwise else 2 ** -126",
    "the model does not load if a scale is zero, negative or out of its type's range">;

// The reference kernels take no fully_connected with blocks at all. That is not stated as a limit,
// since no form of the op avoids it.
def DenseBlocks : Limit<["fully_connected"], Builtin, "hybrid", "Condition",
    "not filter.blockwise or (filter.type == 'i4' and filter.shape[0] >= 4 and "
    "filter.shape[1] >= 32 and filter.shape[1] % 2 == 0 and "
    "filter.shape[1] % filter.block_size == 0)",
    "blocks need 4-bit weights in 4 or more rows, each of 32 or more in whole blocks">;
def QuantizedDataBlocks : Limit<["fully_connected"], Everywhere, "i8 u8 i16", "Condition",
    "not filter.blockwise",
    "blocks need float data">;
def NoBlocks : Limit<["conv_2d", "depthwise_conv_2d", "transpose_conv", "batch_matmul",
                      "dequantize"], Interpreter, "i4 i8 u8 i16 hybrid", "Condition",
    "not any(tensor.blockwise for tensor in operands)",
    "there is none for weights in blocks">;

def TableBlocks : Limit<["embedding_lookup"], Interpreter, "hybrid", "Condition",
    "not table.blockwise or (table.type == 'i4' and table.rank == 2 and "
    "table.block_size % 2 == 0 and table.shape[1] % table.block_size == 0)",
    "blocks need a matrix of 4-bit values, whose rows are whole blocks of an even size">;
def TableRows : Limit<["embedding_lookup"], Interpreter, "hybrid", "Condition",
    "table.type != 'i4' or product(table.shape[1:]) % 2 == 0",
    "a row of 4-bit values that starts within a byte is misread">;
def TableScales : Limit<["embedding_lookup"], Interpreter, "hybrid", "Condition",
    "not any(table.zero_points) and (not table.per_axis or table.quantized_dimension == 0)",
    "a table has one scale or one for each row, and no zero points">;

//===----------------------------------------------------------------------===//
// Elementwise ops
//===----------------------------------------------------------------------===//

// The vector loops narrow a result to 16 bits, add the zero point, and only then clamp it.
def AddGain : Limit<["add", "sub"], Builtin, "i8 u8", "Gain", "63",
    "a sum far outside the result's range wraps">;
def MulGain : Limit<["mul"], Builtin, "i8 u8", "Gain", "0.499",
    "a product far outside the result's range wraps">;
def HardSwishGain : Limit<["hard_swish"], Interpreter, "i8 u8", "Gain", "127",
    "the model does not load if the result's scale is far finer than the input's">;

defvar Rescaling = ["abs", "leaky_relu", "prelu", "relu", "relu6", "relu_0_to_1", "relu_n1_to_1"];
def Rescale8 : Limit<Rescaling, Interpreter, "i8 u8", "Gain", "2 ** 14",
    "a value can overflow as it is rescaled">;
def Rescale16 : Limit<Rescaling # ["add", "sub"], Interpreter, "i16", "Gain", "2 ** 11",
    "a value can overflow as it is rescaled">;

def SquaredDifferenceScales : Limit<["squared_difference"], Interpreter, "i8", "Condition",
    "max(lhs.scale, rhs.scale) ** 2 < 4096 * result.scale",
    "it aborts unless the result's scale is coarse beside the square of an input's">;

// A quotient is shifted right by a count that depends on both values, and must be from 0 to 31.
// The bounds for 16 bits rely on a divisor that is positive, or a constant far from zero.
def QuotientShift : Limit<["div"], Interpreter, "i8 u8", "LeastGain", "2 ** 6",
    "a quotient near zero is garbled if the divisor's range is wide">;
def QuotientShift16 : Limit<["div"], Interpreter, "i16", "LeastGain", "2 ** 13",
    "a quotient near zero is garbled if the divisor's range is wide">;
def QuotientGain : Limit<["div"], Interpreter, "i8 u8", "Gain", "2 ** 22",
    "a large quotient is garbled">;
def QuotientGain16 : Limit<["div"], Interpreter, "i16", "Gain", "2 ** 16 - 1",
    "a large quotient is garbled">;
def Divisor : Limit<["div"], Interpreter, "i8 u8 i16", "StepsAboveZero", "16",
    "a divisor must be positive and well above zero">;
def RootGain : Limit<["sqrt"], Interpreter, "i8 i16", "Condition",
    "(2 ** 16 * input.scale) ** 0.5 < 2 ** 30 * result.scale",
    "a root far outside the result's range wraps">;

// The 16-bit kernels interpolate in a table that has an entry every 128 steps.
def SingularTable : Limit<["log", "rsqrt"], Interpreter, "i16", "StepsAboveZero", "512",
    "its table is too coarse near zero">;
def ExpTable : Limit<["exp"], Interpreter, "i16", "Condition", "128 * input.scale <= 0.2",
    "its table is too coarse for so wide a range">;
def GeluTable : Limit<["gelu"], Interpreter, "i16", "Condition",
    "128 * input.scale <= 1 and (128 * input.scale) ** 2 <= 2 ** 11 * result.scale",
    "its table is too coarse for so wide a range">;
def SigmoidScale : Limit<["logistic", "tanh"], Interpreter, "i16", "Condition",
    "2 ** -28 < input.scale < 2",
    "the input overflows as it is rescaled">;

def ComparisonScales : Limit<["equal", "not_equal", "less", "less_equal", "greater",
                              "greater_equal"], Interpreter, "i8 u8", "Condition",
    "2 ** -8 <= max(lhs.scale, rhs.scale) < 1",
    "it aborts on a scale of 1 or more, and resolves no less than 1/256">;
def OrderScales16 : Limit<["less", "less_equal", "greater", "greater_equal"], Interpreter, "i16",
    "Condition", "lhs.scale == rhs.scale",
    "it compares 16-bit values without their scales">;
def EqualityResolution16 : Limit<["equal", "not_equal"], Interpreter, "i16", "Condition",
    "2 ** -8 <= lhs.scale < 1",
    "it aborts on a scale of 1 or more, and resolves no less than 1/256">;
def EqualityScales : Limit<["equal", "not_equal"], Interpreter, "i8 u8 i16", "Condition",
    "[lhs.scale, lhs.zero_point] == [rhs.scale, rhs.zero_point]",
    "equal values differ once they are rounded to two scales">;

//===----------------------------------------------------------------------===//
// Reductions, pools and normalizations
//===----------------------------------------------------------------------===//

defvar IsReduced = "(i in axes.values or i - input.rank in axes.values)";
defvar Terms = !strconcat("product(input.shape[i] for i in range(input.rank) if ", IsReduced, ")");
defvar LargestStored = "(2 ** 15 if input.type == 'i16' else 128 + abs(input.zero_point))";
defvar MostTerms = " <= (2 ** 16 if input.type == 'i16' else 2 ** 23)";

def ReductionSum : Limit<["mean", "sum"], Everywhere, "i8 u8 i16", "Condition",
    !strconcat("axes.constant and ", Terms, MostTerms),
    "so long a sum can overflow 32 bits">;
// The count of terms is folded into the factor, so a mean's bound does not depend on it.
def MeanGain16 : Limit<["mean"], Interpreter, "i16", "Gain", "2 ** 14",
    "a mean far outside the result's range wraps">;
def SumGain16 : Limit<["sum"], Interpreter, "i16", "Gain",
    "max(1, 2 ** 14 * result.elements / input.elements)",
    "a long sum can overflow as it is rescaled">;
def ReductionGain : Limit<["mean", "sum"], Interpreter, "i8 u8", "Gain",
    "max(1, 2 ** 21 * result.elements / input.elements)",
    "a long sum can overflow as it is rescaled">;
// On x86 without VNNI, values that lie side by side are added in lanes of 16 bits.
def ReductionRun : Limit<["mean", "sum"], Xnnpack, "i8", "Condition",
    !strconcat("product(input.shape[k] for k in range(input.rank) if all(input.shape[i] == 1 or ",
               IsReduced, " for i in range(input.rank)[k:])) <= 2048"),
    "a sum of more than 2,048 neighbouring values wraps">;
// Each partial product is rescaled by the same factor, rounded, and kept in 32 bits. The factor
// must not shrink it, and the 16 bits of its multiplier allow only so many terms.
def ProductOfTerms : Limit<["reduce_prod"], Interpreter, "i8 i16", "Condition",
    !strconcat("axes.constant and all(2 <= n <= 16 and all(1 <= ", LargestStored, " * factor and "
               "factor < 64 and (", LargestStored, " * factor) ** n / min(1, factor) < 2 ** 30 "
               "for factor in [input.scale / result.scale ** (1 / n)]) for n in [", Terms, "])"),
    "a partial product can overflow, or be rounded away">;
def PoolSum : Limit<["average_pool_2d"], Interpreter, "i8 u8 i16", "Condition",
    !strconcat("filter_height * filter_width", MostTerms),
    "so long a sum can overflow 32 bits">;
def L2NormSum : Limit<["l2_normalization"], Interpreter, "i8 u8", "Condition",
    "input.shape[-1] <= 2 ** 15",
    "so long a sum of squares can overflow 32 bits">;

def SoftmaxScale : Limit<["softmax"], Reference, "i8 u8", "Condition",
    "beta * input.scale > 2 ** -25",
    "it aborts on so fine an input scale">;
def SoftmaxRow : Limit<["softmax"], Reference, "i8 u8", "Condition", "input.shape[-1] < 512",
    "it aborts on a flat row of 512 or more values">;
// Its table ends at exp(-10), so each class that should weigh nothing takes about 1/30,000.
def SoftmaxRow16 : Limit<["softmax"], Interpreter, "i16", "Condition", "input.shape[-1] <= 512",
    "a row of more than 512 values loses weight to its least likely ones">;
def SoftmaxScale16 : Limit<["softmax"], Interpreter, "i16", "Condition",
    "0 < beta * input.scale < 2",
    "the input overflows as it is rescaled">;
def LogSoftmaxScale : Limit<["log_softmax"], Reference, "i8 u8", "Condition",
    "input.scale > 2 ** -25",
    "it aborts on so fine an input scale">;
def LogSoftmaxRow : Limit<["log_softmax"], Reference, "i8 u8", "Condition",
    "input.shape[-1] < 4096",
    "the sum over a flat row of 4,096 or more values wraps">;

//===----------------------------------------------------------------------===//
// Resizing and joining
//===----------------------------------------------------------------------===//

// `condition` holds along both height and width. In it, s[0] / s[1] is the step between positions.
class ForBothRatios<string condition> {
  string text = "all(" # condition # " for s in [[input.shape[i] - (align_corners == true), " #
                "result.shape[i] - (align_corners == true)] for i in [1, 2]])";
}

// The ratio is rounded to 10 bits, and its error adds up along the axis.
def BilinearDrift : Limit<["resize_bilinear"], Interpreter, "i8", "Condition",
    ForBothRatios<"s[1] == 0 or "
                  "abs(floor(1024 * s[0] / s[1] + 0.5) * s[1] - 1024 * s[0]) <= 8">.text,
    "positions drift by more than 1/128 of a pixel">;
def BilinearDrift16 : Limit<["resize_bilinear"], Interpreter, "i16", "Condition",
    ForBothRatios<"s[1] == 0 or floor(1024 * s[0] / s[1]) * s[1] == 1024 * s[0]">.text,
    "positions drift by far more than 16 bits resolve">;
// The ratio is rounded up to 16 bits, where the float kernel rounds it to f32.
def NearestDrift : Limit<["resize_nearest_neighbor"], Builtin, "i8 u8", "Condition",
    "align_corners or half_pixel_centers or " #
    ForBothRatios<"s[0] < 2 ** 15 and all(floor(f32(n * f32(s[0] / s[1]))) == "
                  "n * (s[0] * 65536 // s[1] + 1) // 65536 for n in range(s[1]))">.text,
    "positions drift onto the next pixel">;

def JoinActivation : Limit<["concatenation"], Interpreter, "i8 u8 i16", "Condition",
    "fused_activation_function == 'NONE'",
    "no activation can be fused">;
