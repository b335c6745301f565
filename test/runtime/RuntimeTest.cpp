// The current folder holds the plans. Each takes a float input "x", and gives "y":
// - chain: y = |(-x) * (-x)| on two devices in turn, as a pipeline; x has the shape [?, 4].
// - branches: y = x * x + (-x), with the two branches at once.
// - counter: total -= x, and y = total, with the write on a later step than the read.
// - delay: y = x - before, and x is an output too.
// - lookup: y = -table[x], which fails for an index out of range.
#include <tac_runtime.hpp>

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

/// Each sanitizer provides this, and the tests run under one.
extern "C" size_t heapBytes() asm("__sanitizer_get_current_allocated_bytes");

namespace tac::run {
namespace {

using Values = std::vector<float>;

#define OK(call) ASSERT_STREQ((call).message(), "")
#define FAILS(call, text) EXPECT_PRED_FORMAT2(testing::IsSubstring, text, (call).message())

TacOptions optionsWith(int framesInFlight = 0) {
  TacOptions options{};
  options.litert = std::getenv("TAC_LITERT");
  options.framesInFlight = framesInFlight;
  return options;
}

TacTensor tensorOf(Values &values) {
  return {kTacFloat32,
          2,
          {static_cast<int32_t>(values.size() / 4), 4},
          0,
          0,
          values.data(),
          values.size() * sizeof(float)};
}

std::string contentOf(const std::string &path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

class Runtime : public testing::Test {
protected:
  void open(const char *folder, int framesInFlight = 0) {
    OK(plan.openFolder(folder, optionsWith(framesInFlight)));
    OK(plan.findSignature(nullptr, model));
    OK(model.getStatus(status));
  }

  Error set(float value, size_t rows = 1) {
    Values values(4 * rows, value);
    return model.setInput("x", tensorOf(values));
  }

  Values output() const {
    TacTensor tensor{};
    EXPECT_STREQ(model.getOutput("y", tensor).message(), "");
    const auto *values = static_cast<const float *>(tensor.data);
    return {values, values + (tensor.bytes / sizeof(float))};
  }

  /// Keeps the pipeline full, with an input of `frame % 7`.
  template <typename Expected>
  void stream(int frames, Expected expected) {
    for (int submitted = 0, received = 0; received < frames; ++received) {
      for (; submitted < std::min(frames, received + status.maxFramesInFlight); ++submitted) {
        OK(set(submitted % 7));
        OK(model.submit());
      }
      OK(model.receive());
      ASSERT_EQ(output(), Values(4, expected(received % 7))) << "frame " << received;
    }
  }

  Plan plan;
  Signature model;
  TacStatus status{};
};

TEST_F(Runtime, ReturnsFramesInOrderAtAnyDepth) {
  for (int depth : {0, 1, 2, 64}) {
    open("chain", depth);
    EXPECT_GT(status.stepCount, 2U);
    EXPECT_TRUE(depth == 0 ? status.maxFramesInFlight > 2 : status.maxFramesInFlight == depth);
    stream(500, [](float x) { return x * x; });
  }
}

TEST_F(Runtime, RunsBranchesThatShareAnInput) {
  for (int depth : {0, 4}) {
    open("branches", depth);
    stream(500, [](float x) { return (x * x) - x; });
  }
}

TEST_F(Runtime, StateSeesFramesInOrderAndCanBeReset) {
  open("counter", 8);
  EXPECT_TRUE(status.isStateful);
  for (int round = 0; round < 2; ++round) {
    float total = 0;
    stream(500, [&](float x) { return total -= x; });
    OK(plan.resetState());
  }
}

TEST_F(Runtime, AnInputKeepsItsValueUntilItIsSetAgain) {
  open("chain", 3);
  TacTensor mapped;
  OK(model.mapInput("x", mapped));
  std::fill_n(static_cast<float *>(mapped.data), 4, 3.0F);
  OK(model.submit());
  OK(model.submit());
  OK(set(2));
  OK(model.submit());
  for (float expected : {9, 9, 4, 4, 4, 4}) {
    OK(model.receive());
    EXPECT_EQ(output(), Values(4, expected));
    OK(model.submit());
  }
}

TEST_F(Runtime, AnOpenSizeMayChangeBetweenFrames) {
  open("chain");
  for (size_t rows : {1, 5000, 2, 5000}) {
    OK(set(2, rows));
    OK(model.submit());
    OK(model.submit());
    FAILS(set(2, rows + 1), "while frames are in flight");
    for (int frame = 0; frame < 2; ++frame) {
      OK(model.receive());
      EXPECT_EQ(output(), Values(4 * rows, 4));
    }
  }
}

TEST_F(Runtime, AnOutputCanBeTheNextInput) {
  open("chain");
  OK(set(2));
  for (float expected : {4, 16, 256}) {
    TacTensor result;
    OK(model.run());
    EXPECT_EQ(output(), Values(4, expected));
    OK(model.getOutput("y", result));
    OK(model.setInput("x", result));
  }
}

TEST_F(Runtime, AnOutputThatIsAnInputOutlivesItsNextValue) {
  open("delay");
  Values zeros(4);
  TacTensor before = tensorOf(zeros);
  for (float x : {1, 5, 9}) {
    OK(set(x));
    OK(model.setInput("before", before));
    OK(model.run());
    EXPECT_EQ(output(), Values(4, x == 1 ? 1 : 4));
    OK(model.getOutput("x", before));
  }
}

TEST_F(Runtime, AFailedFrameLeavesTheOthersAlone) {
  open("lookup", 3);
  for (float index : {1, 1000, 2}) {
    OK(set(index));
    OK(model.submit());
  }
  OK(model.receive());
  EXPECT_EQ(output(), Values(4, -10));
  FAILS(model.receive(), "LiteRT cannot run it");
  TacTensor none;
  FAILS(model.getOutput("y", none), "has no value");
  OK(model.receive());
  EXPECT_EQ(output(), Values(4, -20));
}

TEST_F(Runtime, MisuseIsAnError) {
  open("branches", 2);
  Values values(4);
  TacTensor tensor = tensorOf(values);
  FAILS(model.run(), "input 'x' has no value");
  FAILS(model.receive(), "no frame is in flight");
  FAILS(model.setInput("z", tensor), "there is no input 'z'");
  FAILS(model.setInput(nullptr, tensor), "'name' is null");
  FAILS(set(0, 2), "must be float32[1,4], and not float32[2,4]");
  auto changed = [&](auto change) {
    TacTensor other = tensor;
    change(other);
    return model.setInput("x", other);
  };
  FAILS(changed([](TacTensor &own) { own.bytes = 15; }), "takes 16 bytes");
  FAILS(changed([](TacTensor &own) { own.type = kTacInt32; }), "and not int32[1,4]");
  FAILS(changed([](TacTensor &own) { own.rank = 99; }), "rank must be from 0 to 8");
  FAILS(changed([](TacTensor &own) { own.shape[0] = -1; }), "no tensor can be");
  FAILS(changed([](TacTensor &own) { own.data = nullptr; }), "is given no data");

  OK(set(1));
  OK(model.submit());
  FAILS(model.run(), "are in flight");
  FAILS(plan.resetState(), "are in flight");
  OK(model.submit());
  FAILS(model.submit(), "receive one first");
  FAILS(plan.findSignature("other", model), "there is no signature 'other'");
  FAILS(model.run(), "'signature' is null");
  FAILS(Plan().openFolder("chain", {}), "name no LiteRT library");
  FAILS(Plan().openFolder("chain", optionsWith(65)), "from 1 to 64");
  FAILS(Plan().openFolder("absent", optionsWith()), "absent/schedule.json: cannot read it");
}

TEST_F(Runtime, OpensFilesFromMemory) {
  std::vector<std::string> contents;
  std::vector<TacFile> files;
  contents.reserve(3);
  for (const char *name : {"schedule.json", "CPU.tflite", "B.tflite"}) {
    const std::string &bytes = contents.emplace_back(contentOf(std::string("chain/") + name));
    files.push_back({name, bytes.data(), bytes.size()});
  }
  FAILS(Plan().openMemory({files[0], files[1]}, optionsWith()), "B.tflite: it is not among");
  for (size_t cut = 0; cut + 1 < files[0].bytes; cut += 7)
    FAILS(Plan().openMemory({{"schedule.json", files[0].data, cut}}, optionsWith()),
          "schedule.json: ");
  OK(plan.openMemory(files, optionsWith()));
  OK(plan.findSignature("", model));
  OK(set(3));
  OK(model.run());
  EXPECT_EQ(output(), Values(4, 9));
  // The plan must go before the bytes do.
  plan = Plan();
}

TEST_F(Runtime, MemoryStaysFlat) {
  open("chain");
  auto square = [](float x) { return x * x; };
  stream(1000, square);
  size_t before = heapBytes();
  stream(100'000, square);
  EXPECT_LT(heapBytes(), before + 4096);
}

} // namespace
} // namespace tac::run
