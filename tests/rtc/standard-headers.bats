# Our small standard headers, which serve a source that plain hipRTC rejects.

load ../support/common
load ../rocm7/common
load common

# A kernel that plain hipRTC rejects in every version, since the host's std::swap is not for devices.
needs_ours() {
	printf '%s\n' '#include <cstdint>' '#include <utility>' \
		'__global__ void k(int64_t *x, int64_t *y, uintmax_t *, std::int_fast16_t *) { std::swap(*x, *y); }'
}

@test "what the tests assert of our headers is true of the host's" {
	need_debian_rocm
	therock compile --rocm=/usr --dialect=hipcc -a gfx90a "$TEST_SOURCE/tests/rtc/std-headers.hip" -o out \
		-- -std=gnu++17
}

@test "our headers are silent under every warning" {
	local headers
	headers=$(find "$TEST_SOURCE/data/include" -type f -printf '#include <%P>\n' | sort)
	while next_rocm; do
		{ echo "$headers" && needs_ours; } >k.hip
		# hipRTC 5's own header is not silent.
		run -0 therock compile -v -a gfx90a k.hip -- -Weverything
		has "$output" "falling back on libtherock's standard headers"
		lacks "$output" data/include
	done
}

@test "with our headers, hipRTC 7 mangles the integer types as it does with the host's" {
	need_rocm7
	export ROCM_PATH=/usr
	needs_ours >k.hip
	run ! plain host.hsaco k.hip --offload-arch=gfx90a
	sed 's/std::swap.*;//' k.hip >host.hip
	plain host.hsaco host.hip --offload-arch=gfx90a
	therock compile -a gfx90a k.hip -o ours.hsaco
	has "$(llvm-nm host.hsaco)" "$(llvm-nm ours.hsaco | grep -o '_Z1k.*\.kd')"
}
