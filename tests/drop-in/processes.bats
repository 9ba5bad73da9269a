#!/usr/bin/env bats
# The drop-in reaches each kind of caller, and lives with what a process does.
# shellcheck disable=SC2016 # other programs expand them

load ../support/common
load ../rtc/common
load common

need_python() {
	need python3
	! sanitized || skip "Python cannot load a sanitized library"
}

# link_client OUTPUT OPTION...
link_client() {
	build_client "$@" -DLINKED "$CLIENT_HIPRTC" -Wl,--allow-shlib-undefined,-rpath,"${CLIENT_HIPRTC%/*}"
}

are_gone() {
	local pid
	for pid; do
		[[ ! -e /proc/$pid || $(cut -d ' ' -f 3 "/proc/$pid/stat") == Z ]] || return
	done
}

@test "a linked program is served, also as a child, and gets what a caller of dlsym gets" {
	while next_rocm; do
		choose_hiprtc
		link_client linked
		same_as_alone sh -c './linked plain; client plain'
		stats_are compiles=2 hits=1
	done
}

@test "Python's ctypes is served by path, by name, and after a preload as in AMD's wheels" {
	need_python
	any_hiprtc
	local caller=$TEST_SOURCE/tests/drop-in/caller.py name
	name=$(readelf -d "$CLIENT_HIPRTC" | sed -n 's/.*SONAME.*\[\(.*\)\]/\1/p')
	same_as_alone python3 "$caller" "$CLIENT_HIPRTC"
	stats_are compiles=1
	LD_LIBRARY_PATH=${CLIENT_HIPRTC%/*} served python3 "$caller" "$name"
	diff alone served
	stats_are compiles=1 hits=1
	served python3 "$caller" "preload=$CLIENT_HIPRTC" "$name" process
	cat alone alone | diff - served
	stats_are compiles=2 hits=2
}

@test "a module that links hipRTC is served, even while it is being loaded" {
	need_python
	any_hiprtc
	link_client module.so -shared -fPIC -DCONSTRUCTOR
	CLIENT_OPTIONS+=' -DMODULE' served timeout 120 python3 -c 'import ctypes; ctypes.CDLL("./module.so")'
	has "$(cat served)" "compile(program, options) = 0"
	stats_are compiles=1
}

@test "each of two hipRTCs in a process compiles its own programs" {
	need_python
	need_debian_rocm
	need_conda_rocm
	local caller=$TEST_SOURCE/tests/drop-in/caller.py first second
	first=$(ROCM_PATH=/usr library hiprtc amdhip64)
	second=$(ROCM_PATH=${TEST_OLDER_ROCM:-$TEST_CONDA_ROCM} library hiprtc)
	[[ -n ${TEST_IN_ROCM7-} ]] || skip "hipRTC 5 and 6 ask for one comgr, so only 6 and 7 can share a process"
	alone sh -c 'python3 "$0" "$1"; python3 "$0" "$2"' "$caller" "$first" "$second"
	same "$(sort -u alone | wc -l)" 2
	served python3 "$caller" "$first" "$second"
	diff alone served
	stats_are compiles=2
}

@test "dlsym finds no hipRTC in a process without one, and RTLD_NEXT still means the caller's next" {
	cat >next.c <<-'END'
		#define _GNU_SOURCE
		#include <dlfcn.h>
		int puts(const char *text) { int (*next)(const char *) = dlsym(RTLD_NEXT, "puts"); next("wrapped"); return next(text); }
	END
	cat >probe.c <<-'END'
		#define _GNU_SOURCE
		#include <dlfcn.h>
		#include <stdio.h>
		int main(void)
		{
			puts(!dlsym(RTLD_DEFAULT, "hiprtcCreateProgram") && dlerror() ? "none" : "found");
			puts(!dlsym(dlopen(NULL, RTLD_NOW), "hiprtcGetCode") && dlerror() ? "none" : "found");
			puts(dlsym(RTLD_DEFAULT, "printf") && !dlerror() ? "printf" : "lost");
		}
	END
	cc -shared -fPIC next.c -o libnext.so -ldl
	cc probe.c -o probe "$PWD/libnext.so" -ldl
	served timeout 60 ./probe
	same "$(xargs <served)" "wrapped none wrapped none wrapped printf"
}

@test "a process that never compiles gains one library, which exports only what it serves" {
	local files='$6 ~ /^\// { print $6 }' gained
	awk "$files" /proc/self/maps | sort -u >alone
	therock run -- awk "$files" /proc/self/maps | sort -u >served
	gained=$(comm -13 alone served | grep -vE '/lib(dl|pthread)[-.]')
	same "${gained##*/} $(wc -l <<<"$gained")" "libtherock-drop-in.so 1"
	same "$(nm -D --defined-only "$gained" | awk '$2 == "T" && $3 !~ /^(hiprtc|_init|_fini)/ { print $3 }' | xargs)" \
		"__asan_default_options dlsym"
}

@test "a program built with AddressSanitizer still starts" {
	echo 'int main(void) { return 0; }' >empty.c
	cc -fsanitize=address empty.c -o empty || missing "the compiler's AddressSanitizer"
	therock run -- ./empty
}

@test "64 threads share a few workers, and each compile runs once" {
	need pgrep
	any_hiprtc
	CLIENT_THREADS=1 CLIENT_EACH=2 alone client threads
	CLIENT_THREADS=64 CLIENT_DISTINCT=2 served client threads children
	same "$(grep -c ^kernel served)" 64
	same "$(awk '/^kernel/ { print $3 }' served | sort -u)" "$(awk '/^kernel/ { print $3 }' alone | sort)"
	[[ -s workers ]] && (($(wc -l <workers) <= $(nproc)))
	stats_are compiles=64 hits=62
}

@test "a worker outlives the thread that started it" {
	need pgrep
	any_hiprtc
	CLIENT_OPTIONS+=' -DTHREADS' served client threads threads threads children
	stats_are compiles=3
	[[ -s workers ]] && (($(wc -l <workers) <= $(nproc)))
}

@test "both sides of a fork go on compiling" {
	any_hiprtc
	CLIENT_OPTIONS+=' -DFORKS' served client plain forks
	same "$(grep -c '^code: 0 0 [1-9]' served)" 3
	has "$(cat served)" "status = 0"
	stats_are compiles=3
}

@test "no worker or file is left after exit, _exit or SIGKILL" {
	need pgrep
	any_hiprtc
	local ending pids
	for ending in '' quit killed; do
		CLIENT_OPTIONS+=" -DENDING=$ending" run therock run -- client plain children ${ending:+"$ending"}
		mapfile -t pids <workers
		((${#pids[@]}))
		soon are_gone "${pids[@]}"
		soon is_tidy
	done
}
