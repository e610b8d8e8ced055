// Compiles against LibTorch too. Each line that it prints is a name and values, which must be those that LibTorch
// gives.
#include "like_libtorch/autograd.h"
#include "like_libtorch/modules.h"
#include "like_libtorch/tensors.h"
#include "like_libtorch/training.h"

int main() {
  for (void (*part)() : {factories, indexing, operators, odd_operands, printing, passes, custom_functions, views,
                         layers, losses, sequences, containers, optimizers, loaders, adversaries}) {
    torch::manual_seed(0);
    try {
      part();
    } catch (const c10::Error& error) {
      show_text("failed", error.what_without_backtrace());
    }
  }
}
