# Random projects and edits, judged by clang and plain hipRTC; see differential.py.
# TEST_TREES is how many projects, and TEST_SEED the first one's seed.

load ../support/common
load common

@test "random projects compile as with clang and plain hipRTC, and are never stale" {
	need python3 clang
	any_rocm
	! sanitized || skip "Python cannot load a library that was built with a sanitizer"
	[[ -e $TEST_BUILD/.libs/libtherock.so ]] || missing "the shared library"
	run -0 python3 -B "$TEST_SOURCE/tests/rtc/differential.py" "$TEST_BUILD/.libs/libtherock.so" \
		"$(library amd_comgr)" "$(library hiprtc amdhip64)" clang "${TEST_SEED:-1}" "${TEST_TREES:-8}"
	echo "# $output" >&3
}
