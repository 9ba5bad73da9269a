#!/usr/bin/env bats
# therock doctor.
# shellcheck disable=SC2154 # bats sets output

load ../support/common

codes() {
	therock doctor --json "$@" | jq -r '.problems[] | select(.fix != "") | .code' | sort -u | xargs
}

@test "a healthy install gets one screen and no problem" {
	need_debian_rocm
	run -0 therock doctor --rocm=/usr
	for part in "* distro" "will load" "a trial kernel compiles" "$THEROCK_CACHE_DIR" "No problems"; do
		has "$output" "$part"
	done
	((${#lines[@]} < 24))
	[ ! -e "$THEROCK_CACHE_DIR" ]
}

@test "no ROCm is an error that says what to install, and the GPUs are still shown" {
	need jq
	gpu_node root 1 100301
	export HSA_OVERRIDE_GFX_VERSION=10.3.0
	run -1 therock doctor --sysroot=root
	has "$output" libamdhip64-dev
	has "$output" "a gfx1031, load gfx1030 code"
	same "$(codes --sysroot=root)" "gpu-override no-rocm"
}

@test "variables that lead to other installs are named" {
	need_debian_rocm
	need_conda_rocm
	mkdir other && place /usr/lib/*/libamdhip64.so other/libamdhip64.so.0
	run -0 env ROCM_PATH=/usr HIP_PATH=absent CONDA_PREFIX="$TEST_CONDA_ROCM" LD_LIBRARY_PATH=other therock doctor
	has "$output" "CONDA_PREFIX leads to $TEST_CONDA_ROCM, but ROCM_PATH chose /usr"
	has "$output" "HIP_PATH names absent"
	has "$output" "LD_LIBRARY_PATH leads to other/libamdhip64.so.0"
}

@test "an install whose library lacks a dependency fails the check and the trial" {
	need jq
	mkdir -p broken/lib
	echo 'int gone(void) { return 1; }' | cc -shared -fPIC -xc - -o libgone.so
	echo 'int gone(void); int hip(void) { return gone(); }' |
		cc -shared -fPIC -xc - -L. -lgone -o broken/lib/libamdhip64.so.5
	run -1 therock doctor --rocm=broken
	has "$output" libgone.so
	same "$(codes --rocm=broken)" "cannot-compile missing-library"
}

@test "a cache that cannot be used is a warning" {
	need jq
	mkdir root && touch file
	same "$(THEROCK_CACHE_DIR=file/cache codes --sysroot=root)" "no-cache no-rocm"
}
