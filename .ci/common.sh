# What the stages share. Each of them sources this first, and then runs in the project's root.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD
mkdir -p build

# A stage tests what it installs, never the package in the checkout.
unset PYTHONPATH
# pip compiles nothing here, so Python must keep the bytecode of what it does import.
unset PYTHONDONTWRITEBYTECODE
# The test processes already fill the cores.
export OPENBLAS_NUM_THREADS=1 PIP_ROOT_USER_ACTION=ignore
# pip builds in folders with random names. With relative paths, ccache sees through them.
export CCACHE_BASEDIR=/ CCACHE_NOHASHDIR=1
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
export CMAKE_CXX_COMPILER_LAUNCHER=ccache CMAKE_GENERATOR=Ninja
CMAKE_BUILD_PARALLEL_LEVEL=$(nproc)
export CMAKE_BUILD_PARALLEL_LEVEL

step() { echo "== ${SECONDS}s: $*"; }

# Stages may run side by side, but what they share is installed by one at a time.
exclusively() { (flock 9; "$@") 9>build/install.lock; }

apt_install() { exclusively apt_install_missing "$@"; }

apt_install_missing() {
    dpkg -s "$@" >/dev/null 2>&1 && return
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# conda_install FOLDER PACKAGE...
conda_install() {
    [[ -d $1/conda-meta ]] || exclusively micromamba create --quiet --yes --channel conda-forge --prefix "$@"
}

# pip_install ENVIRONMENT ARGUMENT...
pip_install() {
    "$1/bin/python" -m pip install --quiet --no-compile "${@:2}"
}

# Puts the build tools on the PATH, after the caller's own Python.
install_tools() {
    apt_install ccache g++
    exclusively make_tools_environment
    PATH=$PATH:$root/build/tools/bin
}

make_tools_environment() {
    [[ -d build/tools ]] || python3 -m venv build/tools
    pip_install build/tools auditwheel build cmake ninja patchelf wheel
}

# For builds whose speed is not tested. Arguments are further compiler flags for the kernels.
quick_build_options() {
    local IFS=';'
    echo "-DCMAKE_BUILD_TYPE=None" "-DASSOCMEM_KERNEL_OPTIONS=-O1;$*"
}

# build_core_check FOLDER CMAKE_OPTION...: the core through add_subdirectory, with no Python.
build_core_check() {
    cmake -S tests/core -B "$@" $(quick_build_options) -DASSOCMEM_WERROR=ON --log-level=WARNING
    cmake --build "$1" -- --quiet
}

# run_core_check FOLDER [EMULATOR...]
run_core_check() {
    rm -rf "$1/golden"
    mkdir "$1/golden"
    "${@:2}" "$1/check" "$1/golden"
    python3 tests/core/compare_golden.py "$1/golden"
}
