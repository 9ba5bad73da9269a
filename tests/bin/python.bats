#!/usr/bin/env bats
# The Python module, over the installed copy. tests/packages/wheel runs the same tests on the wheel.

load ../support/common

setup() {
	isolate
	need python3
	[[ -e $TEST_LIBDIR/libtherock.so ]] || skip "the shared library was not built"
	! sanitized || skip "python3 cannot load a library that was built with a sanitizer"
	mkdir therock
	ln -s "$TEST_SOURCE"/python/therock/*.py "$TEST_PREFIX"/{bin,include} therock
	ln -s "$TEST_LIBDIR" therock/lib
}

unit_tests() {
	PYTHONPATH=$PWD run -0 python3 -B "$TEST_SOURCE/python/tests/test_module.py" -v "$1"
	has "$output" "... ok"
}

@test "the module gives flags and RUNPATH entries" {
	unit_tests Flags
}

@test "the module compiles" {
	need_debian_rocm
	unit_tests Compiling
}
