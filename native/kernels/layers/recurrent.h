// One recurrent layer in one direction, over whole sequences. Every array is row-major.
#pragma once

#include <cstdint>

#include "runtime/dispatch.h"

namespace rushlight {

enum class Cell { kTanh, kRelu, kGru, kLstm };

constexpr int gate_count(Cell cell) { return cell == Cell::kLstm ? 4 : cell == Cell::kGru ? 3 : 1; }

// The vectors that a step remembers for the backward pass. The last is always the hidden state that it began with.
constexpr int memo_count(Cell cell) { return cell == Cell::kLstm ? 7 : cell == Cell::kGru ? 5 : 2; }

// Rows are packed by time: step t has those from starts[t] up to starts[t + 1], one for each sequence that reaches it.
// The sequences are sorted longest first. No size is zero.
struct Recurrence {
  Cell cell;
  int64_t steps, batch, width;
  const int64_t* starts;
  bool reverse;
  const float* weight;  // (gates * width, width)
};

struct RecurrenceForward {
  const float* gates;    // (rows, gates * width): the input's share of each gate
  const float* bias;     // (gates * width), or null
  float *hidden, *cell;  // (batch, width): the first state, which becomes the last
  float* out;            // (rows, width)
  float* memo;           // (rows, memos * width), or null if there will be no backward pass
};

struct RecurrenceBackward {
  const float* memo;
  const float* out;      // The gradient of the outputs, or null
  float *hidden, *cell;  // The gradient of the last state, which becomes that of the first
  // The gradients of the input's and the state's shares of the gates. Only a GRU's differ; others pass one array twice.
  float *input_gates, *hidden_gates;
};

RUSHLIGHT_KERNEL(recur, void(const Recurrence& layer, const RecurrenceForward& arrays));
RUSHLIGHT_KERNEL(recur_backward, void(const Recurrence& layer, const RecurrenceBackward& arrays));

}  // namespace rushlight
