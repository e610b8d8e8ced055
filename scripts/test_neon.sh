#!/bin/sh
# Builds the NEON kernels on x86-64 Debian, and runs their tests under emulation. Arguments go to pytest.
# It needs the packages g++-aarch64-linux-gnu and qemu-user, and a PYTHON of the same minor version as Debian's.
set -eu
cd "$(dirname "$0")/.."
tree=$PWD/build/aarch64
python=$tree/env/bin/python
version=$("${PYTHON:-python3}" -c 'import sys; print("%d.%d" % sys.version_info[:2])')

if [ ! -e "$tree/ready" ]; then
  # Debian's Python for arm64 is unpacked here, with apt's lists too, so that the system is left as it is.
  mkdir -p "$tree/apt/lists/partial" "$tree/apt/archives/partial"
  touch "$tree/apt/status"
  apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State="$tree/apt" \
      -o Dir::State::status="$tree/apt/status" -o Dir::Cache="$tree/apt" "$@"
  }
  apt update
  apt install --yes --download-only --no-install-recommends "python$version" libstdc++6
  for package in "$tree"/apt/archives/*.deb; do dpkg -x "$package" "$tree/root"; done

  "${PYTHON:-python3}" -m venv "$tree/env"
  install() { "$python" -m pip --disable-pip-version-check --quiet install --no-compile "$@"; }
  install nanobind numpy cmake ninja
  install --target "$tree/site" --only-binary :all: --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
    numpy ml_dtypes threadpoolctl scipy pytest
  touch "$tree/ready"
fi

# The two processors agree on every type in the headers of Python and NumPy, so this machine's headers serve.
PATH=$tree/env/bin:$PATH
cmake -S . -B "$tree/objects" -G Ninja -DPython_EXECUTABLE="$python" -DRUSHLIGHT_ISAS=neon \
  -DPython_INCLUDE_DIR="$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')" \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++
cmake --build "$tree/objects"
rm -rf "$tree/site/rushlight"
cp -r src/rushlight "$tree/site"
rm -f "$tree"/site/rushlight/_native*.so
cp "$tree"/objects/_native*.so "$tree/site/rushlight/_native.so"

PYTHONPATH=$tree/site qemu-aarch64 -L "$tree/root" "$tree/root/usr/bin/python$version" -m pytest tests/native "$@"
