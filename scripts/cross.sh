#!/bin/bash
# Builds rushlight on x86-64 Linux for another platform, and runs tests there if it can be emulated.
#
#   scripts/cross.sh windows|aarch64 [PYTEST ARGUMENTS]   needs wine, or g++-aarch64-linux-gnu and qemu-user
#   scripts/cross.sh macos                                only compiles and links
#
# The target's Python has the version of $PYTHON, and micromamba fetches it. ISAS="avx2" shortens the build.
set -euo pipefail
cd "$(dirname "$0")/.."
target=${1:-}
tree=$PWD/build/$target
root=$tree/root
python=$tree/env/bin/python
version=$("${PYTHON:-python3}" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
zig="-DCMAKE_TOOLCHAIN_FILE=$PWD/cmake/zig.cmake -DRUSHLIGHT_ZIG_TARGET"
headers=$root/include/python$version
site=$root/lib/python$version/site-packages

case $target in
  windows)
    conda=win-64 wheels=win_amd64 system=Windows processor=AMD64 headers=$root/include site=$root/Lib/site-packages module=_native.pyd
    options="$zig=x86_64-windows-gnu -DPython_LIBRARY=$root/libs/python$(echo "$version" | tr -d .).lib" ;;
  macos)
    conda=osx-arm64 wheels=macosx_14_0_arm64 system=Darwin processor=arm64 module=_native.so
    options="$zig=aarch64-macos.11.0" ;;
  aarch64)
    conda=linux-aarch64 wheels=manylinux_2_28_aarch64 system=Linux processor=aarch64 module=_native.so
    options=-DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ ;;
  *) echo "usage: $0 windows|macos|aarch64 [PYTEST ARGUMENTS]" >&2; exit 2 ;;
esac
shift

if [ ! -e "$tree/ready-$version" ]; then
  rm -rf "$tree"
  "${PYTHON:-python3}" -m venv "$tree/env"
  install() { "$python" -m pip --disable-pip-version-check --quiet install --no-compile "$@"; }
  install nanobind cmake ninja ziglang
  CONDA_OVERRIDE_OSX=14 micromamba create --yes --quiet --prefix "$root" --platform $conda -c conda-forge "python=$version"
  install --upgrade --target "$site" --only-binary :all: --platform $wheels --platform "${wheels/_2_28/2014}" \
    numpy ml_dtypes threadpoolctl scipy safetensors pytest hypothesis colorama
  touch "$tree/ready-$version"
fi

PATH=$tree/env/bin:$PATH
# shellcheck disable=SC2086
cmake -S . -B "$tree/objects" -G Ninja -DCMAKE_SYSTEM_NAME=$system -DCMAKE_SYSTEM_PROCESSOR=$processor $options \
  -DPython_EXECUTABLE="$python" -DPython_INCLUDE_DIR="$headers" -DPython_NumPy_INCLUDE_DIR="$site/numpy/_core/include" \
  -DNB_SUFFIX="${module#_native}" ${ISAS:+"-DRUSHLIGHT_ISAS=$ISAS"} --log-level=warning
cmake --build "$tree/objects"
rm -rf "$site/rushlight"
cp -r src/rushlight "$site"
rm -f "$site"/rushlight/_native*.so
cmake --install "$tree/objects" --prefix "$site"

[ $# -gt 0 ] || set -- tests/native tests/system
case $target in
  windows)
    # Wine's own C library lacks functions that NumPy calls, so Microsoft's, which came with Python, is used.
    rm -f "$root/DLLs/_wmi.pyd"  # It crashes Wine 8, and Python does without.
    # Under Wine, Python takes only pipes as its streams.
    : | WINEPREFIX=$tree/wine WINEDEBUG=-all WINEDLLOVERRIDES=ucrtbase=n WINEPATH=$root/Library/bin \
      wine "$root/python.exe" -m pytest "$@" 2>&1 | cat ;;
  # On the default processor, which has every extension, NumPy's products are slow and report false errors.
  aarch64) qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu "$root/bin/python" -m pytest "$@" ;;
  *) echo "Linked $site/rushlight/$module, which cannot run here." ;;
esac
