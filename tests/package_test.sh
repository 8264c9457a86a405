#!/usr/bin/env bash
# Follows docs/tutorial.md in a folder outside the checkout, and runs what it builds.
#   package_test.sh find_package|add_subdirectory SOURCE BUILD ON|OFF      the last is MILLRACE_CUDA
set -euo pipefail
way=$1 source=$2 build=$3 cuda=$4
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# The tutorial's first code block of a language.
block() { awk -v fence='```'"$1" '$0 == fence && !done { on = 1; next } on && $0 == "```" { on = 0; done = 1 } on' "$source/docs/tutorial.md"; }
block cpp >heat.cpp
diff heat.cpp "$source/apps/examples/heat.cpp"
block cmake >CMakeLists.txt

if [[ $way == find_package ]]; then
  cmake --install "$build" --prefix "$work/prefix" >/dev/null
  prefix/bin/millrace list | grep -q cavity
  options=("-DCMAKE_PREFIX_PATH=$work/prefix")
else
  sed -i "s|find_package(Millrace REQUIRED)|add_subdirectory(\"$source\" millrace)|" CMakeLists.txt
  options=("-DMILLRACE_CUDA=$cuda")
fi
cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release "${options[@]}" >/dev/null
cmake --build build --parallel "$(nproc)"
build/heat | grep 'peak 0.11'
test -s heat.vti
