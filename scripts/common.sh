# Sourced by the other scripts: where things are, and how to install what is missing.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export AIR_CACHE_DIR=${AIR_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/air-opt}
export AIR_BUILD_DIR=${AIR_BUILD_DIR:-$root/build}
export PYTHONPATH=$root/test:$root${PYTHONPATH:+:$PYTHONPATH}
venv=$AIR_CACHE_DIR/venv
toolchain=$AIR_CACHE_DIR/toolchain

build_packages=(
  cmake ninja-build ccache clang-22 lld-22 libmlir-22-dev mlir-22-tools llvm-22-dev llvm-22-tools
  spirv-headers spirv-tools libspirv-cross-c-shared-dev libvulkan-dev mesa-vulkan-drivers
  libarchive-dev libpng-dev zlib1g-dev libzstd-dev python3
)
test_packages=(time spirv-cross glslang-tools vulkan-validationlayers python3-venv python3-dev pkgconf git
  libclang-rt-22-dev csmith libcsmith-dev chromium)
lint_packages=(clang-format-22 clang-tidy-22 libclang-22-dev python3-venv git)

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed. Its packages would be: $*"
    return
  fi
  local missing=() sudo=() package
  for package; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  echo "Installing with ${sudo[*]:+sudo }apt-get: ${missing[*]}"
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Debian 12's lavapipe cuts long loops short, and its validator is three years behind.
install_recent_vulkan() {
  if [[ ! -x $AIR_CACHE_DIR/vulkan/bin/spirv-val ]] && command -v micromamba >/dev/null; then
    echo "Installing Mesa 26.2 and SPIRV-Tools from conda-forge in $AIR_CACHE_DIR/vulkan"
    micromamba create -q -y -p "$AIR_CACHE_DIR/vulkan" --override-channels -c conda-forge \
      'mesa-lavapipe=26.2' 'spirv-tools>=2026'
  fi
}

# Debian 12's SPIRV-Tools, headers and validation layer know no extension since 2022.
install_toolchain() {
  if [[ ! -d $toolchain/layer ]] && command -v micromamba >/dev/null; then
    echo "Installing SPIRV-Tools, headers and the validation layer from conda-forge in $toolchain"
    micromamba create -q -y -p "$toolchain" --override-channels -c conda-forge 'spirv-tools>=2026' \
      'spirv-headers>=1.4.341' 'libvulkan-headers>=1.4.341' 'vulkan-validation-layers>=1.4.341'
    # For VK_LAYER_PATH and LD_LIBRARY_PATH: the layer and its C++ library, and no other.
    mkdir -p "$toolchain/layer.partial"
    ln -sf ../lib/{libVkLayer_khronos_validation.so,libstdc++.so.6} \
      ../share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json "$toolchain/layer.partial"
    mv "$toolchain/layer.partial" "$toolchain/layer"
  fi
  [[ ! -d $toolchain/layer ]] || export AIR_KHRONOS_ROOT=${AIR_KHRONOS_ROOT-$toolchain}
}

install_python_packages() {
  if ! cmp -s "$root/test/requirements.txt" "$venv/requirements.txt"; then
    echo "Installing the tests' Python packages in $venv"
    [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
    "$venv/bin/pip" install -q -r "$root/test/requirements.txt"
    cp "$root/test/requirements.txt" "$venv/"
  fi
}

# The corpus is fetched with pip, npm and `cargo info`, which Cargo has had since 1.82.
install_test_tools() {
  cargo info --help &>/dev/null || test_packages+=(cargo-web ca-certificates)
  command -v npm >/dev/null || test_packages+=(npm ca-certificates)
  install_packages "${build_packages[@]}" "${test_packages[@]}"
  install_recent_vulkan
  install_python_packages
}

configure() {
  install_toolchain
  cmake -G Ninja -S "$root" -B "$AIR_BUILD_DIR" ${AIR_ASSERTIONS:+"-DAIR_ASSERTIONS=$AIR_ASSERTIONS"} \
    ${AIR_KHRONOS_ROOT+"-DAIR_KHRONOS_ROOT=$AIR_KHRONOS_ROOT"} "$@"
}

build() {
  [[ -f $AIR_BUILD_DIR/build.ninja ]] || configure
  cmake --build "$AIR_BUILD_DIR" --parallel "$(nproc)" "$@"
}

build_with_python() {
  install_test_tools
  configure -DAIR_PYTHON=ON -DPython_EXECUTABLE="$venv/bin/python"
  build
}

# Runs a Python module against the tools as they are built.
run_module() {
  install_test_tools
  [[ -x $AIR_BUILD_DIR/bin/air-opt ]] || build
  PYTHONPATH+=:$AIR_BUILD_DIR/python exec "$venv/bin/python" -m "$@"
}
