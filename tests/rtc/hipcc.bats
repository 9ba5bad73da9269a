# The hipcc dialect, beside the distribution's hipcc.
# shellcheck disable=SC2030,SC2031,SC2154 # bats has subshells, and sets stderr

load ../support/common
load ../rocm7/common
load common
load hipcc/disassembly

setup() {
	isolate
	need_debian_rocm
	export ROCM_PATH=/usr
	sources=$TEST_SOURCE/tests/rtc/hipcc
}

# as_hipcc NAME...: these sources, joined, give the instructions that hipcc gives.
as_hipcc() {
	local name standard=()
	need hipcc llvm-objdump
	for name; do
		cat "$sources/$name.hip"
	done >k.hip
	# hipcc 5.2 asks for C++11, which we do not follow.
	[[ -n ${TEST_IN_ROCM7-} ]] || standard=(-std=c++14)
	# With ROCM_PATH, Debian's hipcc 7 does not find its device libraries.
	env -u ROCM_PATH hipcc --genco --no-gpu-bundle-output --offload-arch=gfx90a "${standard[@]}" k.hip \
		-o hipcc.hsaco
	silent therock compile --dialect=hipcc -a gfx90a k.hip -o ours.hsaco
	has "$(disassembly ours.hsaco)" s_endpgm
	diff <(disassembly hipcc.hsaco) <(disassembly ours.hsaco)
}

@test "the runtime, the standard library, cooperative groups and rocPRIM give hipcc's instructions" {
	[[ -e /usr/include/rocprim ]] || missing "rocPRIM (librocprim-dev)"
	as_hipcc calls runtime library groups rocprim
}

@test "hipCUB gives hipcc's instructions" {
	need_rocm7
	as_hipcc hipcub
}

@test "the dialect is cached, and precompiled with the same bytes" {
	local value
	for value in 1 2 3; do
		kernel $value '#include <hip/hip_runtime.h>' >k.hip
		compiles miss --dialect=hipcc k.hip
	done
	has "$stderr" "with the precompiled header"
	compiles hit --dialect=hipcc k.hip
	therock compile --dialect=hipcc --no-cache --no-pch -a gfx90a k.hip -o fresh.hsaco
	cmp k.hsaco fresh.hsaco
}

# then_declares LINE: precompiles the first line of k.hip, and compiles with LINE after it.
then_declares() {
	local include
	include=$(<k.hip)
	cat >late.h <<-'END'
		struct tag {};
		template <class T> struct trait { enum { value = 1 }; };
		template <class T> __attribute__((device)) int pick(T) { return 1; }
		template <class T> __attribute__((device)) int use(T t) { return pick(t) + 2 * trait<T>::value; }
		inline __attribute__((device)) int answer() { return use(tag{}); }
	END
	# A header that is slow to parse is worth precompiling.
	printf 'struct filler%s { int first, second; };\n' {1..9000} >>late.h
	kernel 'answer()' "$include" >k.hip
	for _ in 1 2; do
		run -0 therock compile -v --dialect=hipcc --no-cache -a gfx90a k.hip -o k.hsaco
	done
	has "$output" "built the precompiled header, with 1 lines"
	kernel 'answer()' "$include" "$1" >k.hip
	run -0 therock compile -v --dialect=hipcc --no-cache -a gfx90a k.hip -o with.hsaco
	has "$output" "compiling with the precompiled"
	therock compile --dialect=hipcc --no-cache --no-pch -a gfx90a k.hip -o without.hsaco
	cmp with.hsaco without.hsaco
	run -1 cmp -s k.hsaco with.hsaco
}

@test "a template in the user's precompiled header sees an overload that the source adds" {
	echo '#include "late.h"' >k.hip
	then_declares '__attribute__((device)) inline int pick(tag) { return 5; }'
}

@test "a source can specialize a template that a precompiled system header has used" {
	echo '#include <late.h>' >k.hip
	CPATH=$PWD then_declares 'template <> struct trait<tag> { enum { value = 5 }; };'
}

@test "a failure that the dialect cures says so, and another does not" {
	kernel 'hipCrealf(make_hipComplex(hipThreadIdx_x, 0))' '#include <hip/hip_runtime.h>' \
		'#include <hip/hip_complex.h>' >k.hip
	refused 1 hipcc therock compile -a gfx90a k.hip
	kernel undeclared >k.hip
	refused 1 undeclared therock compile -a gfx90a k.hip
	lacks "$stderr" hipcc
}

@test "an install without headers is refused, with what it lacks" {
	kernel 1 >k.hip
	linked_install bare
	refused 1 "lacks hip/hip_runtime.h" therock compile --dialect=hipcc -a gfx90a k.hip
	mkdir bare/include
	ln -s /usr/include/hip bare/include
	refused 1 "lacks the headers of clang" therock compile --dialect=hipcc -a gfx90a k.hip
}
