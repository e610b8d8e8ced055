// All of rushlight's C++ API. docs/cpp.md tells how it differs from LibTorch's.
#pragma once

// Programs written for LibTorch count on getting these with it.
#include <cassert>
#include <chrono>
#include <cmath>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>
#include <mutex>
#include <numeric>
#include <random>
#include <set>
#include <thread>
#include <unordered_set>

#include "rushlight/data.h"
#include "rushlight/jit.h"
#include "rushlight/nn/attention.h"
#include "rushlight/nn/containers.h"
#include "rushlight/nn/layers.h"
#include "rushlight/nn/recurrent.h"
#include "rushlight/nn/stateless.h"
#include "rushlight/optim.h"

// The version of LibTorch whose source this is compatible with.
#define TORCH_VERSION_MAJOR 2
#define TORCH_VERSION_MINOR 13
#define TORCH_VERSION_PATCH 0
#define TORCH_VERSION "2.13.0"
