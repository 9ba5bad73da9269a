#!/usr/bin/env bash
# The CPU time of therock check on the libraries of conda's ROCm, beside ldd and libtree.
# shellcheck source=common.bash
. "$(dirname "$0")/common.bash"
need jq ldd libtree "${TEST_CONDA_ROCM:-TEST_CONDA_ROCM}"

mapfile -t files < <(therock inspect --json --no-kernels "$TEST_CONDA_ROCM/lib" |
	jq -r '.files[] | select(.kind == "library").path')

echo "therock check on ${#files[@]} libraries, CPU ms"
measure 20 therock check "${files[@]}"
ours=$cpu
measure 3 ldd -r "${files[@]}"
report "ldd -r / check" "$cpu" "$ours" at-least 10
measure 50 therock check --no-symbols "${files[@]}"
ours=$cpu
measure 5 ldd "${files[@]}"
report "ldd / check --no-symbols" "$cpu" "$ours" at-least 30
measure 5 libtree -vvv "${files[@]}"
report "libtree -vvv / check --no-symbols" "$cpu" "$ours" at-least 1

# Each prefix has names of its own, so nothing that was read for one serves another.
cp -a "$TEST_CONDA_ROCM/lib" first
all=()
for copy in {0..9}; do
	mkdir "$copy"
	cp -al first "$copy/lib"
	all+=("${files[@]/#"$TEST_CONDA_ROCM"/$PWD/$copy}")
done
for option in '' --no-symbols; do
	measure 20 therock check ${option:+"$option"} "${all[@]:0:${#files[@]}}"
	once=$cpu
	measure 10 therock check ${option:+"$option"} "${all[@]}"
	report "ten times the files / once $option" "$cpu" "$once" at-most 11
done
