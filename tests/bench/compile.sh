#!/usr/bin/env bash
# therock compile and the API on hipRTC 6.3.3, beside plain hipRTC, hipcc and ccache.
# shellcheck source=common.bash
. "$(dirname "$0")/common.bash"
need "${TEST_CONDA_ROCM:-TEST_CONDA_ROCM}/lib/libhiprtc.so" hipcc ccache

export ROCM_PATH=$TEST_CONDA_ROCM CCACHE_DIR=$work/ccache
# shellcheck source=compile.bash
. "$TEST_SOURCE/tests/bench/compile.bash"
ours+=(-o ours.hsaco)

plain_small() { measure 1 "${plain[@]}" k.hip -- $arch; }
plain_gemm() { measure 1 "${plain[@]}" gemm.hip -- $arch; }
plain_loop() { measure 1 "${plain[@]}" many/*.hip -- $arch; }
genco() { measure 1 env -u ROCM_PATH hipcc --genco $arch whole.hip -o hipcc.hsaco; }
first() { measure 1 --before 'rm -rf cache' "${ours[@]}" k.hip; }
new_small() { measure 1 --before 'echo // >>k.hip' "${ours[@]}" k.hip; }
new_gemm() { measure 1 --before 'echo // >>gemm.hip' "${ours[@]}" gemm.hip; }
batch() { measure 1 --before 'rm -rf cache' therock compile $arch -j2 -d out many/*.hip; }
hit() { measure 30 "${ours[@]}" k.hip; }

cp "$TEST_SOURCE/docs/examples/saxpy.hip" k.hip
cp "$TEST_SOURCE/tests/bench/compile-gemm.hip" gemm.hip
{ echo '#include <hip/hip_runtime.h>' && cat k.hip; } >whole.hip
mkdir many
for i in {1..32}; do
	small "$i" >"many/$i.hip"
done

echo "compiling for gfx90a, wall ms"
turns 9 plain_small first
compare "a lone first compile / plain hipRTC" first plain_small at-most 1.25
turns 3 plain_loop batch
compare "a plain loop / 32 kernels, empty cache, 2 workers" plain_loop batch at-least 4.5

rm plain_small.*
turns 9 plain_small genco new_small
compare "plain hipRTC / a new source, whole command" plain_small new_small at-least 2.2
compare "hipcc --genco / a new source, whole command" genco new_small at-least 6
turns 5 plain_gemm new_gemm
compare "plain hipRTC / a large GEMM, whole command" plain_gemm new_gemm at-least 1

for _ in 1 2 3; do
	"${plain[@]}" k.hip{,,,,,} -- $arch | tail -n +2 >>warm_plain.wall
	"$api" new 5 k.hip >>warm.wall
done
report "warm plain hipRTC / a new source, warm context" "$(of warm_plain wall)" "$(of warm wall)" at-least 3

# Without env, whose own start would count against ccache.
cached_hipcc() {
	export -n ROCM_PATH
	measure 30 ccache hipcc -c --cuda-device-only $arch whole.hip -o hipcc.o
	export ROCM_PATH
}
# ccache does not trust a file that is as new as its own run.
touch -d yesterday whole.hip
turns 5 cached_hipcc hit
ccache --print-stats | grep -qE '^direct_cache_hit.[1-9]'
compare "plain hipRTC / a hit, whole command" plain_small hit at-least 50
compare "a ccache hit / a hit, whole command" cached_hipcc hit at-least 2
report "a hit, whole command: peak MB" "$memory" 1 at-most 10

THEROCK_CACHE_DIR=$work/large "$api" fill 10000 k.hip
for _ in 1 2 3 4 5; do
	"$api" hit 1000 k.hip >>api_hit.wall
	THEROCK_CACHE_DIR=$work/large "$api" hit 1000 k.hip >>api_large.wall
done
report "warm plain hipRTC / a hit through the API" "$(of warm_plain wall)" "$(of api_hit wall)" at-least 1000
# A tenth is allowed for noise.
report "a hit among 10,000 entries / among a few" "$(of api_large wall)" "$(of api_hit wall)" at-most 1.1
