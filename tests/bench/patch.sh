#!/usr/bin/env bash
# therock patch against patchelf, growing the list of a large library.
# shellcheck source=tests/bench/common.bash
. "$TEST_SOURCE/tests/bench/common.bash"

patchelf=${TEST_CONDA_TOOLS:-TEST_CONDA_TOOLS}/bin/patchelf
need "$patchelf" "${TEST_CONDA_ROCM:-TEST_CONDA_ROCM}/lib"
library=$(find "$TEST_CONDA_ROCM/lib" -name 'libLLVM*' -type f -printf '%s %p\n' | sort -n |
	sed -n '$s/^[0-9]* //p')
need "${library:-libLLVM}"
list=$(therock-config --rpaths --format=colon)
cp "$library" original.so

measure 5 --before 'cp original.so peer.so' "$patchelf" --set-rpath "$list" peer.so
peer_cpu=$cpu peer_wall=$wall peer_memory=$memory
measure 5 --before 'cp original.so ours.so' therock patch "--set=$list" ours.so
[[ $("$patchelf" --print-rpath ours.so) == "$list" ]]

echo "patch: ${library##*/}, $(($(stat -c %s original.so) / 1000000)) MB; $("$patchelf" --version)"
report "patch: CPU time / patchelf's" "$cpu" "$peer_cpu" at-most 0.5
report "patch: wall time, with its fsync / patchelf's" "$wall" "$peer_wall" as-is
report "patch: memory / patchelf's" "$memory" "$peer_memory" as-is
report "patch: memory in MB" "$memory" 1 at-most 32

for _ in {1..9}; do cat original.so; done >filler
objcopy --add-section .filler=filler original.so ours.so
rm filler
measure 1 therock patch "--set=$list" ours.so
report "patch: memory in MB, at ten times the size" "$memory" 1 at-most 32
