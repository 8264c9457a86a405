#!/usr/bin/env bash
# Runs nvcc 12.0, whose command line are the arguments, and fails if it has miscompiled the source.
# That version silently drops the rest of a designated list after a gap: {.a = 1, .c = 3} loses c.
# So this counts each designator in what nvcc reads, and in the C++ that it passes on.
set -euo pipefail
kept=$(mktemp -d)
trap 'rm -rf "$kept"' EXIT
"$@" --keep --keep-dir "$kept"

# names FILE PATTERN: the name in each match of the pattern after a brace or a comma.
names() {
  grep -v '^#' "$1" | tr '\n' ' ' | { grep -oE "[{,] *($2)" || true; } | sed -E 's/^[{,] *\.?(\w+).*/\1/' | sort
}
dotted='\.\w+ *(=[^=]|\{)'
lost=$(comm -23 <(names "$kept"/*.cpp4.ii "$dotted") <(names "$kept"/*.cudafe1.cpp "$dotted|\\w+: ") | uniq)
[[ -n $lost ]] || exit 0
for name in $lost; do
  echo "error: nvcc 12.0 drops .$name from a list that skips a member before it. Give the skipped members too, or use CUDA 12.1 or later."
  grep -hE -m 9 "(^|[{,]) *\.$name *[={]" "$kept"/*.cpp4.ii | cut -c 1-200 || true
done >&2
while (($# > 1)); do
  [[ $1 != -o ]] || rm -f "$2"
  shift
done
exit 1
