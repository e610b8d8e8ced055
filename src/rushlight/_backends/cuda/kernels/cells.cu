// One step of a recurrent layer, between the matrix products. A thread takes one unit of one sequence.
//
// Arrays with a row for every step of every sequence are entered at the row `first`. The states have one row for each
// sequence, and are updated in place. A row of the memo ends with the old hidden state, and starts with:
//   LSTM: the four gates, the old cell, and tanh of the new one
//   GRU: the reset gate, the keep gate, the candidate, and the state's share of the candidate
//   RNN: the output

enum Mode { kLstm, kGru, kTanh, kRelu };

struct Layer {
  Long mode, width, gates, memos;
};

INLINE Item sigmoid(Item x) { return 1 / (1 + exp(-x)); }

// `bias` and `memo` may be null.
KERNEL cell_step(Layer layer, Long first, Long rows, Item* output, Item* memo, Item* hidden, Item* cell,
                 const Item* from_input, const Item* from_state, const Item* bias) {
  const Long width = layer.width;
  FOR_EACH(i, rows * width) {
    const Long row = i / width, unit = i - row * width;
    const auto input = [&](int gate) { return from_input[((first + row) * layer.gates + gate) * width + unit]; };
    const auto state = [&](int gate) {
      return from_state[(row * layer.gates + gate) * width + unit] + (bias ? bias[gate * width + unit] : 0);
    };
    const auto kept = [&](Long place, Item value) {
      if (memo) memo[((first + row) * layer.memos + place) * width + unit] = value;
      return value;
    };
    const Item old = kept(layer.memos - 1, hidden[i]), total = input(0) + state(0);
    Item result;
    if (layer.mode == kLstm) {
      const Item admit = kept(0, sigmoid(total)), keep = kept(1, sigmoid(input(1) + state(1)));
      const Item candidate = kept(2, tanh(input(2) + state(2))), emit = kept(3, sigmoid(input(3) + state(3)));
      cell[i] = keep * kept(4, cell[i]) + admit * candidate;
      result = emit * kept(5, tanh(cell[i]));
    } else if (layer.mode == kGru) {
      const Item reset = kept(0, sigmoid(total)), keep = kept(1, sigmoid(input(1) + state(1)));
      const Item candidate = kept(2, tanh(input(2) + reset * kept(3, state(2))));
      result = candidate + keep * (old - candidate);
    } else {
      result = kept(0, layer.mode == kTanh ? tanh(total) : total < 0 ? 0 : total);
    }
    output[first * width + i] = hidden[i] = result;
  }
}

// `d_output` may be null. `d_hidden` is left with the part of its gradient that does not pass through the product.
KERNEL cell_step_backward(Layer layer, Long first, Long rows, Item* d_from_input, Item* d_from_state, Item* d_hidden,
                          Item* d_cell, const Item* d_output, const Item* memo) {
  const Long width = layer.width;
  FOR_EACH(i, rows * width) {
    const Long row = first + i / width, unit = i % width;
    const auto kept = [&](Long place) { return memo[(row * layer.memos + place) * width + unit]; };
    const auto give = [&](int gate, Item slope, Item state_share) {
      const Long at = (row * layer.gates + gate) * width + unit;
      d_from_input[at] = slope, d_from_state[at] = slope * state_share;
    };
    const Item grad = d_hidden[i] + (d_output ? d_output[first * width + i] : 0);
    d_hidden[i] = layer.mode == kGru ? grad * kept(1) : 0;
    if (layer.mode == kLstm) {
      const Item admit = kept(0), keep = kept(1), candidate = kept(2), emit = kept(3), squashed = kept(5);
      const Item by_cell = d_cell[i] + grad * emit * (1 - squashed * squashed);
      give(0, by_cell * candidate * admit * (1 - admit), 1);
      give(1, by_cell * kept(4) * keep * (1 - keep), 1);
      give(2, by_cell * admit * (1 - candidate * candidate), 1);
      give(3, grad * squashed * emit * (1 - emit), 1);
      d_cell[i] = by_cell * keep;
    } else if (layer.mode == kGru) {
      const Item reset = kept(0), keep = kept(1), candidate = kept(2);
      const Item by_candidate = grad * (1 - keep) * (1 - candidate * candidate);
      give(0, by_candidate * kept(3) * reset * (1 - reset), 1);
      give(1, grad * (kept(4) - candidate) * keep * (1 - keep), 1);
      give(2, by_candidate, reset);
    } else {
      give(0, layer.mode == kTanh ? grad * (1 - kept(0) * kept(0)) : kept(0) <= 0 ? 0 : grad, 1);
    }
  }
}
