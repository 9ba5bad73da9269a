#!/usr/bin/env bats
# What stops ld.so once it has found every library. The real loader confirms each case.
# shellcheck disable=SC2016,SC2154 # $ORIGIN is for the loader; fixtures.bash sets said

load ../support/common
load ../elf/fixtures

# refuses LIBRARY MESSAGE: the real loader does.
refuses() {
	run ! loads "$1"
	has "$output" "$2"
}

@test "missing-version names the library, where it came from, and a copy that serves" {
	defining new/libv.so.1 'V_1.9:f V_1.10:g V_1.11:h'
	defining old/libv.so.1 'V_1.2:e V_1.9:f'
	using ext.so 'f g h' new/libv.so.1 -rpath '$ORIGIN/old'
	refuses ext.so "version \`V_1.1"
	finds missing-version ext.so
	has "$said" "ext.so needs versions V_1.10, V_1.11 of libv.so.1, but $PWD/old/libv.so.1 (from the RUNPATH entry \$ORIGIN/old) has versions up to V_1.9 ->"
	healthy --no-symbols ext.so

	using ext.so g new/libv.so.1 -rpath '$ORIGIN/new'
	LD_LIBRARY_PATH=$PWD/old finds missing-version ext.so
	has "$said" "(from LD_LIBRARY_PATH) has versions up to V_1.9; another copy, $PWD/new/libv.so.1, has what is needed"
	has "$said" "take $PWD/old out of LD_LIBRARY_PATH"
	loads ext.so
	eval "LD_LIBRARY_PATH=$PWD/old $(fix_setting LD_PRELOAD) loads ext.so"
}

@test "missing-version: a copy beside the file can replace the system's" {
	[[ $(cc -print-file-name=libstdc++.so.6) == /* ]] || missing libstdc++
	defining app/libstdc++.so.6 GLIBCXX_3.4.99:future
	using app/ext.so future app/libstdc++.so.6
	refuses app/ext.so GLIBCXX_3.4.99
	finds missing-version app/ext.so
	has "$said" 'has versions up to GLIBCXX_3.4.'
	apply_fix
	loads app/ext.so
	healthy app/ext.so
}

@test "missing-version: the copy that a library's own list has is named, if another came first" {
	defining old/libv.so.1 V_1:f
	defining env/libv.so.1 'V_1:f V_2:g'
	using dep/libdep.so g env/libv.so.1 -rpath '$ORIGIN/../env'
	needing ext.so 'libv.so.1 libdep.so' -rpath '$ORIGIN/old:$ORIGIN/dep'
	refuses ext.so "version \`V_2"
	finds missing-version ext.so
	has "$said" "$PWD/env/libv.so.1, has what is needed"
	eval "$(fix_setting LD_PRELOAD) loads ext.so"
}

# python_in PREFIX [LINKER-OPTION]...: a program in Python's place, which opens its argument.
python_in() {
	mkdir -p "$1/bin"
	cc -x c - -o "$1/bin/python3.12" "${@:2}" -ldl <<-'END'
		#include <dlfcn.h>
		int main(int argc, char **argv) { return !dlopen(argv[argc - 1], RTLD_NOW); }
	END
}

@test "a library in a site-packages inherits the RPATH of that environment's Python, as under conda" {
	local ext=env/lib/python3.12/site-packages/a/ext.so
	defining env/lib/libv.so.1 V_1:f
	defining new/libv.so.1 'V_1:f V_2:g'
	export LD_LIBRARY_PATH=$PWD/new
	using $ext g new/libv.so.1
	python_in env -Wl,--enable-new-dtags,-rpath,'$ORIGIN/../lib'
	env/bin/python3.12 $ext
	healthy $ext

	python_in env -Wl,--disable-new-dtags,-rpath,'$ORIGIN/../lib'
	run -1 env/bin/python3.12 $ext
	finds missing-version $ext
	has "$said" "(from the RPATH entry \$ORIGIN/../lib of $PWD/env/bin/python3.12)"
	eval "$(fix_setting LD_PRELOAD) env/bin/python3.12 $ext"
	healthy --preload=/bin/sh $ext

	unset LD_LIBRARY_PATH
	using $ext f env/lib/libv.so.1
	env/bin/python3.12 $ext
	healthy $ext
}

@test "a wheel's tag limits its versions, even if the environment's Python has a newer library" {
	python_in env -Wl,--disable-new-dtags,-rpath,'$ORIGIN/../lib'
	mkdir -p env/lib/python3.12/site-packages
	defining env/lib/libstdc++.so.6 GLIBCXX_3.4.30:recent
	using tree/ext.so recent env/lib/libstdc++.so.6
	python 'wheel("tree", "demo-1-" + sys.argv[1] + ".whl", sys.argv[1])' "py3-none-manylinux2014_$(uname -m)"
	finds tag-mismatch --site=env/lib/python3.12/site-packages demo-1-*.whl
	has "$said" 'needs GLIBCXX_3.4.30 of libstdc++.so.6'
}

@test "unloadable: a library that refuses dlopen, where nothing else will load it" {
	library libplain.so -z nodlopen
	healthy libplain.so
	needing site-packages/ext.so libplain.so -rpath '$ORIGIN/..'
	refuses site-packages/ext.so 'cannot be dlopen()ed'
	finds unloadable site-packages/ext.so
	has "$said" "$PWD/libplain.so has the flag NOOPEN"
	library libplain.so
	loads site-packages/ext.so
	healthy site-packages/ext.so
}

@test "missing-version: a newer glibc is not to be had from another directory" {
	defining app/libc.so.6 GLIBC_2.99:future
	using app/ext.so future app/libc.so.6
	finds missing-version app/ext.so
	has "$said" 'whose glibc is as old'
	lacks "$said" 'another copy'
}

@test "missing-symbol: in the file or in its libraries, but not a weak or an unused one" {
	defining new/libdep.so 'f g'
	defining old/libdep.so f
	using old/libmid.so g new/libdep.so -rpath '$ORIGIN'
	needing ext.so libmid.so -rpath '$ORIGIN/old:$ORIGIN/new'
	refuses ext.so 'undefined symbol: g'
	finds missing-symbol ext.so
	has "$said" "libmid.so needs the symbol g, which no loaded library defines; it is expected in $PWD/old/libdep.so"
	has "$said" "$PWD/new/libdep.so, has what is needed"
	eval "$(fix_setting LD_PRELOAD) loads ext.so"
	healthy --preload=new/libdep.so ext.so
	compiled ext.so '__attribute__((weak)) void gone(void); void *p = gone;' -u unused
	loads ext.so
	healthy ext.so
}

@test "missing-symbol: a HIP function that is too new, or in a library that was not linked" {
	defining lib/libamdhip64.so.97 hipGetDeviceProperties
	defining lib/libhiprtc.so.97 hiprtcCreateProgram
	using ext.so hipGetDevicePropertiesR0600 lib/libamdhip64.so.97 -rpath '$ORIGIN/lib'
	finds missing-symbol ext.so
	has "$said" "probably expected in $PWD/lib/libamdhip64.so.97 (from the RUNPATH"
	using ext.so hiprtcCreateProgram lib/libamdhip64.so.97 -rpath '$ORIGIN/lib'
	finds missing-symbol ext.so
	has "$said" 'link ext.so with -l:libhiprtc.so.97'
	using ext.so hiprtcCreateProgram lib/libamdhip64.so.97 -rpath '$ORIGIN/lib' -Llib "${said##* }"
	loads ext.so
}

@test "a missing library is not also a list of missing symbols" {
	defining gone/libdep.so 'V1:f g'
	using ext.so 'f g' gone/libdep.so
	finds missing-library ext.so
}

@test "a plugin gets its host's symbols and libraries, and a program does not" {
	using ext.so 'PyLong_FromLong _Py_Dealloc cos'
	loads ext.so
	healthy ext.so
	healthy --preload=/usr/bin/python3 ext.so
	using ext.so 'PyLong_FromLong PyNo_Such own'
	finds missing-symbol ext.so
	has "$said" 'needs the symbol own,'
	finds missing-symbol --preload=/usr/bin/python3 ext.so
	has "$said" PyNo_Such
	defining libhost.so PyLong_FromLong
	echo 'void PyLong_FromLong(); int main() { PyLong_FromLong(); }' |
		cc -x c - -x none libhost.so -Wl,-rpath,'$ORIGIN' -o program
	library libhost.so
	run -127 ./program
	finds missing-symbol program
}

@test "a variable that a program copies must still be in the library" {
	compiled libvar.so 'int variable;'
	echo 'extern int variable; int main() { return variable; }' |
		cc -fno-pic -no-pie -x c - -x none libvar.so -Wl,-rpath,'$ORIGIN' -o program
	healthy program
	library libvar.so
	run -127 ./program
	finds missing-symbol program
}

@test "--provided and --preload stand for a host package's libraries" {
	defining torch/libdeep.so deep
	defining torch/libc10.so c10 torch/libdeep.so -rpath '$ORIGIN'
	using ext.so 'c10 deep' torch/libc10.so
	finds missing-library ext.so
	healthy --provided='libtorch*,libc10*' ext.so
	healthy --preload=torch/libc10.so ext.so
	LD_PRELOAD=$PWD/torch/libc10.so loads ext.so
	same "$(ask '[.files[0].libraries[].via]' check --provided='libc*' ext.so)" '["provided"]'
	same "$(ask '[.files[0].libraries[].via]' check --preload=torch/libc10.so ext.so)" '["preload","preload"]'
	using ext.so newer torch/libc10.so
	finds missing-symbol --preload=torch/libc10.so ext.so
	refused 1 absent.so therock check --preload=absent.so ext.so
}

@test "a preloaded copy of ROCm is a second one" {
	library torch/libamdhip64.so
	library lib/libamdhip64.so.97
	needing ext.so libamdhip64.so.97 -rpath '$ORIGIN/lib'
	finds duplicate-runtime --preload=torch/libamdhip64.so ext.so
}

@test "a wheel's private library may take symbols from the extension that loads it" {
	local tag
	tag=py3-none-linux_$(uname -m)
	using tree/p/libprivate.so callback
	defining tree/p/ext.so callback tree/p/libprivate.so -rpath '$ORIGIN'
	loads tree/p/ext.so
	python 'wheel("tree", f"demo-1-{sys.argv[1]}.whl", sys.argv[1])' "$tag"
	healthy "demo-1-$tag.whl"
}

@test "a wheel's extension is told not to link libpython, rather than to bundle it" {
	needing tree/ext.so libpython3.99.so.1.0
	python 'wheel("tree", "demo-1-py3-none-any.whl", "py3-none-any")'
	finds missing-library --ignore=tag-mismatch demo-1-py3-none-any.whl
	has "$said" 'link ext.so without it: python supplies'
}

@test "symbols are bound for other classes and byte orders" {
	local triple
	need clang ld.lld
	for triple in powerpc-linux-gnu powerpc64-linux-gnu; do
		foreign $triple libdep.so
		echo 'extern int api_one, gone; int *p[] = { &api_one, &gone };' |
			clang --target=$triple -fPIC -fuse-ld=lld -nostdlib -shared -x c - -x none libdep.so \
				-Wl,-rpath,'$ORIGIN' -o ext.so
		finds missing-symbol ext.so
		has "$said" 'needs the symbol gone,'
	done
}

@test "unloadable: a segment that cannot be mapped, in the file or in a library" {
	compiled libdep.so 'const char text[] = "x";' -z separate-code
	needing ext.so libdep.so -rpath '$ORIGIN'
	python 'import struct
data = bytearray(read("libdep.so"))
at = [at for at in range(64, 64 + 56 * data[56], 56) if struct.unpack_from("=I", data, at) == (1,)][-2]
data[at + 8] += 2
elf.write("libdep.so", data)'
	refuses ext.so aligned
	finds unloadable ext.so
	has "$said" "libdep.so, needed by ext.so, cannot be loaded: $PWD/libdep.so has a segment"
	finds unloadable libdep.so
}

@test "exec-stack: a library that asks for one, but not a program" {
	echo 'int main() {}' | cc -x c - -z execstack -o program
	healthy program
	library ext.so -z execstack
	finds exec-stack ext.so
	has "$said" 'warning: ext.so asks for an executable stack'
	PATH=${TEST_CONDA_TOOLS-}/bin:$PATH
	[[ $(patchelf --help 2>&1) == *clear-execstack* ]] || missing 'patchelf 0.18'
	apply_fix patchelf
	healthy ext.so
}

@test "exec-stack: a library's library counts on a system whose glibc refuses it" {
	local loader
	loader=$(ask '.files[0].interpreter' inspect /bin/sh)
	library root/usr/lib/libdep.so -z execstack
	needing ext.so libdep.so -rpath /usr/lib
	python 'elf.write("root" + sys.argv[1], elf.image() + b"release version 2.40.")' "$loader"
	healthy --sysroot=root ext.so
	python 'elf.write("root" + sys.argv[1], elf.image() + b"release version 2.41.")' "$loader"
	finds exec-stack --sysroot=root ext.so
}
