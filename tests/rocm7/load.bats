#!/usr/bin/env bats
# ROCm 7's HIP runtime loads what we compile, on a software GPU that runs nothing.

load ../support/common
load common

# build_loader OUTPUT OPTION...
build_loader() {
	cc -D__HIP_PLATFORM_AMD__ "$TEST_SOURCE/tests/rocm7/load.c" -o "$1" "${@:2}" -lamdhip64
}

setup_file() {
	[[ -z ${TEST_IN_ROCM7-} ]] || build_loader "$BATS_FILE_TMPDIR/loader"
}

setup() {
	need_rocm7
	isolate
	PATH=$BATS_FILE_TMPDIR:$PATH
	export THEROCK_CACHE_DIR=$BATS_FILE_TMPDIR/cache
	echo 'extern "C" __global__ void twice(float *x) { x[threadIdx.x] *= 2; }' >k.hip
}

@test "the runtime loads a code object, and finds its function and no other" {
	local target
	for target in gfx950 gfx1201; do
		use_gpus $target
		therock compile -a $target k.hip -o k.hsaco
		same "$(loader twice k.hsaco)" "$target ok"
	done
	same "$(loader thrice k.hsaco)" "gfx1201 function: hipErrorNotFound"
}

@test "the runtime refuses another GPU's code" {
	use_gpus gfx1100
	therock compile -a gfx942 k.hip -o k.hsaco
	has "$(loader twice k.hsaco)" "gfx1100 load: hipError"
}

@test "the runtime takes each GPU's code from a bundle, and refuses one without it" {
	local target
	therock compile -a gfx942,gfx1100 k.hip --emit=bundle -o k.hipfb
	for target in gfx942 gfx1100; do
		use_gpus $target
		same "$(loader twice k.hipfb)" "$target ok"
	done
	use_gpus gfx1201
	has "$(loader twice k.hipfb)" "gfx1201 load: hipError"
}

@test "the runtime loads code from a C header" {
	therock compile -a gfx942,gfx1100 k.hip --emit=c-header -o k.h
	build_loader from-header -I. -DHEADER='"k.h"' -DTABLE=k_code_objects
	use_gpus gfx1100
	same "$(./from-header twice)" "gfx1100 ok"
}

@test "the runtime loads a stored kernel, asked for by the device's own name" {
	local flags
	use_installed
	mkdir manifests
	printf '[acme/twice]\nsource = ../k.hip\narch = gfx942\n' >manifests/acme.conf
	therock kernels --manifests=manifests --store=store build
	read -ra flags <<<"$TEST_CFLAGS $(pkg-config --cflags --libs therock)"
	build_loader from-store -DKERNEL='"acme/twice"' "${flags[@]}"
	use_gpus gfx942
	same "$(./from-store twice)" "gfx942 ok"
}
