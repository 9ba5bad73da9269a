#!/usr/bin/env bats
# An installed copy, as a user's program and the README use it.
# shellcheck disable=SC2046,SC2086,SC2154 # flags must split; bats sets output

load ../support/common

setup() {
	isolate
	use_installed
	examples=$TEST_SOURCE/docs/examples
}

@test "a C and a C++ program build with pkg-config alone, find ROCm and compile a kernel" {
	need_debian_rocm
	need c++
	$TEST_CC $TEST_CFLAGS "$examples/compile.c" $(pkg-config --cflags --libs therock) -o c
	c++ $TEST_CFLAGS "$examples/compile.cc" $(pkg-config --cflags --libs therock) -o c++
	for program in ./c ./c++; do
		run -0 $program
		has "$output" /usr
		has "$output" gfx
	done
}

@test "they also link statically" {
	need_debian_rocm
	need c++
	[[ -e $TEST_LIBDIR/libtherock.a ]] || skip "the static library was not built"
	# Debian 13's lacks some of its own functions.
	echo 'int elf_end(void *); int main(void) { return elf_end(0); }' |
		cc -xc - -Wl,-Bstatic $(pkg-config --static --libs libelf) -Wl,-Bdynamic -o probe ||
		missing "a static libelf that links"
	# A static program finds our files from its own place, as the commands do.
	cp -r "$TEST_PREFIX" prefix
	read -ra libs < <(pkg-config --static --libs therock)
	$TEST_CC $TEST_CFLAGS "$examples/compile.c" $(pkg-config --cflags therock) \
		-Wl,-Bstatic "${libs[@]}" -Wl,-Bdynamic -o prefix/bin/c
	c++ $TEST_CFLAGS "$examples/compile.cc" $(pkg-config --cflags therock) \
		-Wl,-Bstatic "${libs[@]}" -Wl,-Bdynamic -o prefix/bin/c++
	for program in prefix/bin/{c,c++}; do
		omits libtherock readelf -d $program
		has "$($program)" gfx
	done
}

@test "a prefix works after a move to a path with a space" {
	need_debian_rocm
	cp -r "$TEST_PREFIX" "new place"
	PATH="$PWD/new place/bin:$PATH"
	echo 'int answer(void) { return 42; }' | cc -shared -fPIC -xc - $(therock-config --rpaths) -o ext.so
	same "$(search_list ext.so)" "$(expected_list rocm)"
	has "$(therock-config --cflags therock)" "'-I$PWD/new place/include'"
	therock compile -a gfx90a "$examples/saxpy.hip" -o saxpy.hsaco
	rm -r "new place/share/libtherock/profiles/oneapi"
	omits oneapi therock-config --profiles
}

@test "the demo loads the venv's HIP and compiles a kernel" {
	need_debian_rocm
	run -0 "$examples/demo.sh" demo
	has "$output" "79 entries"
	has "$output" "loaded from $PWD/demo/venv/lib/python3.12/site-packages/_rocm_sdk_core/lib/"
	has "$output" gfx90a
}
