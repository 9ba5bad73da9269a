#!/usr/bin/env bats
# The precompiled header changes the time of a compile, and nothing else.
# shellcheck disable=SC2154 # bats sets stderr

load ../support/common
load ../rtc/common

setup() {
	isolate
	export COLD=1
}

# goes with|without ARGUMENT...: compiles k.hip afresh, with the precompiled header or not.
goes() {
	run -0 --separate-stderr therock compile -v --no-cache -a gfx90a k.hip -o k.hsaco "${@:2}"
	has "$(grep compiling <<<"$stderr" | tail -n 1)" "compiling $1 the precompiled"
}

@test "each kernel comes out the same with it" {
	local kernels kernel
	while next_rocm; do
		kernels=("$TEST_SOURCE"/tests/rtc/kernels/*.hip)
		((${#kernels[@]} >= 12))
		# The distribution's older hipRTC gets a sample.
		[[ $ROCM_PATH != /usr || -n ${TEST_IN_ROCM7-} ]] || kernels=("${kernels[@]:2:4}")
		therock compile -j1 --no-cache --no-pch -a gfx90a -d without "${kernels[@]}"
		run -0 therock compile -v -j1 --no-cache -a gfx90a -d with "${kernels[@]}"
		for kernel in "${kernels[@]}"; do
			has "$output" "$kernel for gfx90a: compiling with the"
		done
		diff -r without with
	done
}

@test "each set of options gives the same code with it, though all share one cache" {
	while next_rocm; do
		cat "$TEST_SOURCE"/tests/rtc/kernels/{templates,atomics,warp,globals}.hip >k.hip
		kernel 'sinf(*x) / FIRST' >>k.hip
		cp k.hip again.hip
		echo '#define FIRST 3.f' >first.h
		while read -r target options; do
			read -ra raw <<<"$options"
			plain wanted k.hip --offload-arch="$target" "${raw[@]}"
			run -0 therock compile -v -j1 --no-cache -a "$target" k.hip again.hip -- "${raw[@]}"
			has "$output" "again.hip for $target: compiling with the"
			cmp wanted "again.$target.hsaco"
		done <<-END
			gfx90a -O2 -D FIRST=2.f -fcuda-flush-denormals-to-zero -fno-gpu-rdc
			gfx90a -O2 -D FIRST=2.f -fcuda-flush-denormals-to-zero -fno-gpu-rdc -munsafe-fp-atomics
			gfx1030 -Os -ffast-math -DNDEBUG -include first.h -mllvm -unroll-count=2
		END
	done
}

@test "the second compile builds it, other processes share it, and damage is mended" {
	need jq
	any_rocm
	kernel 1 >k.hip
	goes without
	same "$(counted precompiled_headers)" 0
	cp k.hsaco wanted
	goes with
	has "$stderr" "built the precompiled header"
	goes with -DUNSEEN=1 -DN=2 -I .
	lacks "$stderr" "built the"
	printf X | dd of="$(echo "$THEROCK_CACHE_DIR"/pch/*.entry)" bs=1 seek=99999 conv=notrunc status=none
	goes without
	cmp wanted k.hsaco
	goes with
	cmp wanted k.hsaco
}

@test "the second compile builds it while the first still runs" {
	any_rocm
	mkfifo fifo
	kernel 1 '#include "fifo"' >first.hip
	kernel 2 >k.hip
	therock compile -v -a gfx90a first.hip 2>log 3>&- &
	soon grep -q 'compiling without the' log
	run goes with
	kill $!
	same "$status" 0
}

@test "what it would change rules it out, and the cache counts why" {
	need jq
	any_rocm
	kernel 1 | tee k.hip >again.hip
	for option in -O0 -g; do
		run -0 therock compile -v -j1 -a gfx90a k.hip again.hip -- $option
		has "$output" "$option rules out the precompiled header"
		lacks "$output" "with the precompiled"
	done
	goes without --no-pch
	goes without
	same "$(counted no_pch_option) $(counted no_pch_off) $(counted no_pch_first)" "4 1 1"
}

@test "a macro that the built-in header tests gets a header of its own" {
	any_rocm
	kernel 1 >k.hip
	goes without
	goes with
	goes without -DNDEBUG -D__HIP_NO_HALF_OPERATORS__
	goes with -DNDEBUG -D__HIP_NO_HALF_OPERATORS__
}

@test "a compile error is not paid for twice" {
	any_rocm
	kernel nonsense >k.hip
	for wanted in without with with; do
		run -1 therock compile -v -a gfx90a k.hip
		same "$(grep -o 'compiling with[a-z]*' <<<"$output")" "compiling $wanted"
		has "$output" "k.hip:1:45: error: use of undeclared identifier"
	done
}

# as_without ARGUMENT...: the code and the messages are those of a compile without it.
as_without() {
	therock compile --no-cache --no-pch -a gfx90a k.hip -o without "$@" 2>wanted || echo failed >without
	therock compile -v --no-cache -a gfx90a k.hip -o with "$@" 2>said || echo failed >with
	cmp without with
	diff <(grep -v '^therock: ' wanted) <(grep -v '^therock: ' said)
}

# heavy LINE...: prints the lines, and enough text to be worth precompiling.
heavy() {
	printf '%s\n' "$@"
	printf '//%0300000d\n' 0
}

@test "leading includes that repeat are precompiled, with the same code, lines and messages" {
	while next_rocm; do
		mkdir inc
		heavy '#pragma once' '#include <b.h>' '#warning from a' 'struct once {};' \
			'template <class V> __device__ int twice(V v) { return 2 * v.n + B; }' >a.h
		echo '#define B 1' >inc/b.h
		for value in 1 2; do
			kernel "B + __LINE__ + $value" '// Any comment.' '#include "a.h"' '#warning mine' >k.hip
			as_without -I inc -DVARIES=$value
		done
		has "$(cat said)" "built the precompiled header, with 2 lines"
		kernel 'twice(VARIES)' '// Any comment.' '#include "a.h"' '' '#include "a.h"' >k.hip
		as_without -I inc -DVARIES=3
		has "$(cat said)" "./a.h:5:"
		same "$(grep -o 'compiling with[a-z]*\|built' said)" "compiling with"

		kernel B '// Any comment.' '#include "a.h"' >k.hip
		echo '#define B 2' >inc/b.h
		as_without -I inc
	done
}

@test "a macro that the leading includes use, even by pasting, is part of their header" {
	any_rocm
	heavy '#define JOIN(a, b) a##b' '#if JOIN(WI, DTH) == 2' '#define VALUE 20' '#else' '#define VALUE 10' '#endif' >a.h
	kernel VALUE '#include "a.h"' >k.hip
	goes without
	as_without
	has "$(cat said)" "with 1 lines"
	as_without -DWIDTH=2
}

@test "an opening that would change the code is given up" {
	any_rocm
	heavy 'static __constant__ int c = 4;' 'const void *host() { return &c; }' \
		'__device__ int a; namespace n { __device__ int b; } __device__ int z;' >a.h
	kernel c '#include "a.h"' >k.hip
	goes without
	as_without
	has "$(cat said)" "with 1 lines"
	as_without
	lacks "$(cat said)" "checking that"
}

@test "a macro that is pushed in the opening can be popped after it" {
	any_rocm
	heavy '#define VALUE 1' '#pragma push_macro("VALUE")' '#undef VALUE' '#define VALUE 2' >a.h
	kernel VALUE '#include "a.h"' >k.hip
	goes without
	therock compile -a gfx90a k.hip
	kernel VALUE '#include "a.h"' '#pragma pop_macro("VALUE")' >k.hip
	as_without -- -w
}

@test "one killed worker does not turn it off" {
	any_rocm
	mkfifo fifo
	kernel 1 '#pragma once' '#include "fifo"' >k.hip
	kernel 2 >later.hip
	therock compile -v -j1 -a gfx90a k.hip later.hip 2>log 3>&- &
	soon grep -q 'k.hip.*compiling with the' log
	soon is_compiling
	rm fifo
	touch fifo
	kill -KILL "$(sed -n 's/.*started worker \([0-9]*\).*/\1/p' log)"
	wait $!
	has "$(cat log)" "later.hip for gfx90a: compiling with the"
}
