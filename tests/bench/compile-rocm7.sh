#!/usr/bin/env bash
# therock compile and the API on ROCm 7, beside plain hipRTC, hipcc and comgr's own cache.
# shellcheck source=../rocm7/common.bash
. "$TEST_SOURCE/tests/rocm7/common.bash"
bench_on_rocm7
# shellcheck source=common.bash
. "$TEST_SOURCE/tests/bench/common.bash"
export ROCM_PATH=/usr AMD_COMGR_CACHE=0
# shellcheck source=compile.bash
. "$TEST_SOURCE/tests/bench/compile.bash"
# shellcheck source=../rtc/hipcc/disassembly.bash
. "$TEST_SOURCE/tests/rtc/hipcc/disassembly.bash"

with_library() {
	printf '#include <%s>\n' array cstdint limits tuple type_traits utility
	small "$1"
}

genco() {
	sed "s/void reduce(/void reduce$((++serial))(/" "$TEST_SOURCE/tests/rtc/hipcc/rocprim.hip" >reduce.hip
	measure 1 env -u ROCM_PATH hipcc --genco --no-gpu-bundle-output $arch reduce.hip -o hipcc.hsaco
}

dialect() {
	measure 1 "${ours[@]}" --dialect=hipcc reduce.hip -o ours.hsaco
	cmp <(disassembly hipcc.hsaco) <(disassembly ours.hsaco)
}

comgr_hit() { measure 10 "${plain[@]}" k.hip -- $arch; }
hit() { measure 30 "${ours[@]}" k.hip -o ours.hsaco; }

echo "compiling for gfx90a on ROCm 7, wall ms"
ten "plain hipRTC / ten small kernels, one worker" 3 small
ten "plain hipRTC / ten with six standard headers" 2.8 with_library

# The first rounds precompile the includes.
turns 3 genco dialect
rm genco.* dialect.*
turns 5 genco dialect
compare "hipcc --genco / a rocPRIM reduction, whole command" genco dialect at-least 5

export AMD_COMGR_CACHE=1 AMD_COMGR_CACHE_DIR=$work/comgr
cp "$TEST_SOURCE/docs/examples/saxpy.hip" k.hip
turns 5 comgr_hit hit
compgen -G 'comgr/llvmcache-*' >/dev/null
compare "a hit in comgr's cache / ours, whole command" comgr_hit hit at-least 10
for _ in 1 2 3 4 5; do
	"${plain[@]}" k.hip{,,,,,} -- $arch | tail -n +2 >>comgr_warm.wall
	"$api" hit 1000 k.hip >>api_hit.wall
done
report "a hit in comgr's cache / ours, through the API" "$(of comgr_warm wall)" "$(of api_hit wall)" at-least 300
