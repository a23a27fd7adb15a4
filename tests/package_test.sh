#!/usr/bin/env bash
# Runs a formula outside the checkout, from one kind of package. Usage: WAY SOURCE_DIR BUILD_DIR
#
# `archive` packs the build. The others build the last commit afresh, and take minutes.
set -euo pipefail
way=$1 source=$2 build=$3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export KILN_CACHE_DIR=$scratch/cache
cd "$scratch"
cp "$source"/examples/{density.cpp,profile.c,beam.py} .

build_app() {
    printf 'cmake_minimum_required(VERSION 3.22)\nproject(app CXX)\n%s\nadd_executable(app density.cpp)\n%s\n' \
        "$1" 'target_link_libraries(app PRIVATE kiln::kiln)' >CMakeLists.txt
    cmake -S . -B app -G Ninja "${@:2}"
    cmake --build app
    app/app | grep 'mean: 9.779'
}

run_script() {
    /usr/bin/python3 -m venv environment
    environment/bin/pip install --quiet "$1"
    environment/bin/python beam.py | grep 'mean speed: 0.0250'
    test -f environment/lib/python*/site-packages/kiln/_core.pyi
}

case $way in
archive)
    cpack --config "$build/CPackConfig.cmake" -B .
    tar -xf kiln-*.tar.gz --one-top-level=prefix --strip-components=1
    build_app 'find_package(kiln REQUIRED)' -DCMAKE_PREFIX_PATH="$scratch/prefix"
    read -ra flags < <(PKG_CONFIG_PATH=$(dirname "$(find prefix -name kiln.pc)") pkg-config --cflags --libs kiln)
    cc -std=c99 -Wall -Wextra -pedantic -Werror profile.c "${flags[@]}" -o profile
    LD_LIBRARY_PATH=$(dirname "$(find prefix -name libkiln.so)") ./profile | grep 'pointer: 0.3679'

    dpkg-deb --field kiln_*.deb Depends | grep libsleef
    dpkg-deb --extract kiln_*.deb root
    [[ $(root/usr/bin/kiln eval 'x^2' --at x=3) == 9 ]]

    nm --dynamic --defined-only --demangle prefix/lib*/libkiln{,_flow}.so | grep '^[0-9a-f]* . ' >symbols
    if grep -v -E '^[0-9a-f]+ . (((typeinfo|typeinfo name|vtable) for )?kiln::|kiln_)' symbols; then
        echo "the libraries export these symbols, which are not their own"
        exit 1
    fi
    ;;
fetch)
    build_app "include(FetchContent)
FetchContent_Declare(kiln GIT_REPOSITORY file://$source GIT_TAG $(git -C "$source" rev-parse HEAD))
FetchContent_MakeAvailable(kiln)"
    ;;
pip) run_script "git+file://$source" ;;
wheel)
    "$source/tools/dev" package
    run_script "$source"/build/dist/kiln-*.whl
    ;;
esac
