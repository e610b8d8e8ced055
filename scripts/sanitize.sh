#!/bin/sh
# Runs the pool under ThreadSanitizer, then the tests of the kernels and of replay under AddressSanitizer and
# UndefinedBehaviorSanitizer. It needs GCC on Linux. Arguments go to pytest, and ISAS="avx2" shortens the build.
set -eu
cd "$(dirname "$0")/.."
tree=$PWD/build/sanitize
export CXX="${CXX:-g++}"
mkdir -p "$tree"

"$CXX" -std=c++20 -O1 -g -fsanitize=thread -pthread -Inative -o "$tree/pool_stress" \
  tests/native/pool_stress.cpp native/runtime/*.cpp
# ThreadSanitizer's shadow memory clashes with the address randomization of recent kernels.
TSAN_OPTIONS="halt_on_error=1 allocator_may_return_null=1" setarch -R "$tree/pool_stress"

python=$tree/env/bin/python
[ -x "$python" ] || "${PYTHON:-python3}" -m venv "$tree/env"
install() { "$python" -m pip --disable-pip-version-check --quiet install "$@"; }
install scikit-build-core nanobind numpy cmake ninja pytest scipy
# This build type sets no optimization, which would triple the time to compile.
install --no-build-isolation -Cbuild-dir="$tree/objects" -Ccmake.build-type=Sanitized -Cinstall.strip=false \
  -Ccmake.define.RUSHLIGHT_SANITIZED=ON -Ccmake.define.RUSHLIGHT_ISAS="${ISAS:-baseline;avx2;avx512;neon}" .

# Python is not instrumented, so the runtime is loaded first, and with it the C++ library whose exceptions it follows.
# Python leaks at exit by design. Without --capture=sys, pytest would swallow the report of a dying process.
LD_PRELOAD="$("$CXX" -print-file-name=libasan.so) $("$CXX" -print-file-name=libstdc++.so)" \
  ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1 \
  "$python" -m pytest --capture=sys tests/native tests/compiler tests/graph "$@"
