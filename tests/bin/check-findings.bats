#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154 # $ORIGIN is for the loader; fixtures.bash sets said and list

load ../support/common
load ../elf/fixtures

HIP=libamdhip64.so.97
BLAS=librocblas.so.97
SITE=venv/lib/python3.12/site-packages

# extension PATH NAMES [LIST-OPTION]...
extension() {
	with_list "${@:3}"
	needing "$1" "$2" "${list[@]}"
}

# Runs the command that the last finding gave as its fix.
apply_fix() {
	eval "therock patch ${said##*therock patch }"
}

@test "missing-library: a depth that the list does not serve, and its fix works" {
	library "$SITE/_rocm_sdk_core/lib/$HIP"
	extension "$SITE/a/ext.so" $HIP
	extension "$SITE/a/b/it's/ext.so" $HIP
	healthy "$SITE/a/ext.so"
	finds missing-library "$SITE/a/b/it's/ext.so"
	has "$said" "$PWD/$SITE/_rocm_sdk_core/lib has it: the list does not reach it from the file's depth"
	has "$said" '$ORIGIN/../../../_rocm_sdk_core/lib'
	apply_fix
	healthy "$SITE/a/b/it's/ext.so"
}

@test "missing-library: rocm_sysdeps, an unlisted family and a lib64 split are named" {
	library "$SITE/_rocm_sdk_core/lib/$HIP"
	library "$SITE/_rocm_sdk_core/lib/rocm_sysdeps/lib/librocm_sysdeps_z.so.1"
	library "$SITE/_rocm_sdk_libraries_gfx125X_dcgpu/lib/$BLAS"
	extension "$SITE/a/sysdeps.so" librocm_sysdeps_z.so.1
	extension "$SITE/a/family.so" $BLAS
	extension "${SITE/lib/lib64}/a/split.so" $HIP
	finds missing-library "$SITE/a/sysdeps.so"
	has "$said" 'keeps its own dependencies in rocm_sysdeps/lib'
	finds missing-library "$SITE/a/family.so"
	has "$said" "_rocm_sdk_libraries_gfx125X_dcgpu/lib has it: the list does not reach that GPU family"
	finds missing-library "${SITE/lib/lib64}/a/split.so"
	has "$said" 'split between lib and lib64'
	has "$said" '$ORIGIN/../../../../lib/python3.12/site-packages/_rocm_sdk_core/lib'
	apply_fix
	healthy "${SITE/lib/lib64}/a/split.so"
}

@test "missing-library: an install elsewhere, or only another version" {
	library "root/opt/rocm/core-7.11/lib/$HIP"
	extension ext.so $HIP
	finds missing-library --sysroot=root ext.so
	has "$said" "$PWD/root/opt/rocm/core-7.11/lib has it"
	has "$said" '--add=/opt/rocm/core-7.11/lib'
	extension ext.so libamdhip64.so.98
	finds missing-library --sysroot=root ext.so
	has "$said" "only another version is there: $PWD/root/opt/rocm/core-7.11/lib/$HIP"
	rm -r root/opt
	finds missing-library --sysroot=root ext.so
	has "$said" 'pip install --index-url'
	refused 1 'holds no ROCm' therock check --rocm=root ext.so
}

@test "missing-library: a RUNPATH that is not inherited, another machine, a file in the way" {
	needing lib/liba.so libb.so
	library more/libb.so
	needing top.so liba.so -rpath '$ORIGIN/lib:$ORIGIN/more'
	finds missing-library top.so
	has "$said" 'a RUNPATH is not inherited'
	echo 'INPUT(liba.so.1)' >lib/liba.so
	finds missing-library top.so
	has "$said" "cannot be loaded: $PWD/lib/liba.so is a linker script"
	foreign powerpc-linux-gnu lib/liba.so
	finds missing-library top.so
	has "$said" 'liba.so is for ppc, not'
}

@test 'mangled-origin: whatever make and the shell leave of $ORIGIN' {
	local entry
	for entry in RIGIN/../lib /../lib 1234ORIGIN/.. '$$ORIGIN/lib' '\$ORIGIN' "'\$ORIGIN'/lib" \
		ORIGIN/lib '$(ORIGIN)' '\/../lib' '$origin/lib'; do
		library ext.so -rpath "/usr/lib:$entry"
		finds mangled-origin ext.so
		has "$said" "'$entry'"
	done
	library ext.so -rpath '$ORIGIN:${ORIGIN}/../lib:$ORIGIN/../ORIGINAL:/opt/ORIGIN/$LIB'
	healthy ext.so
}

@test "unsafe-path: an empty or relative entry, under either tag" {
	local entries
	for entries in :/usr/lib /usr/lib: . lib ../lib; do
		library ext.so -rpath "$entries"
		finds unsafe-path ext.so
	done
	library ext.so --disable-new-dtags -rpath lib
	finds unsafe-path ext.so
	has "$said" 'the RPATH has'
	library ext.so -rpath ''
	finds unsafe-path ext.so
	has "$said" 'warning: the RUNPATH is empty'
}

@test "build-path: sandboxes, build trees and venvs are warnings, which --strict fails" {
	local entry
	mkdir -p out/src env/lib build/lib
	touch out/CMakeCache.txt env/pyvenv.cfg
	for entry in '$ORIGIN/../../_solib_k8/_U@rocm' /tmp/pip-build-env-x1/overlay/lib /tmp/gone/lib \
		/home/runner/work/lib /project/build/lib /opt/env/lib/python3.12/site-packages/_rocm_sdk_core/lib \
		"$PWD/out/src" "$PWD/env/lib" "$PWD/build/lib"; do
		library ext.so -rpath "$entry"
		finds build-path ext.so
		has "$said" "warning: "
	done
	run -1 therock check --strict ext.so
}

@test "build-path: not for a directory in use, a file in its own venv, or a shipped profile" {
	local profile
	[[ $PWD/ != */build[/-]* && $PWD/ != */_build/* ]] || skip "the tests run in a build tree"
	library mine/libdep.so
	needing ext.so libdep.so -rpath "$PWD/mine:/usr/lib/build/plugins:/opt/absent/lib"
	healthy ext.so
	library "$SITE/_rocm_sdk_core/lib/$HIP"
	touch venv/pyvenv.cfg
	needing "$SITE/a/ext.so" $HIP -rpath "$PWD/$SITE/_rocm_sdk_core/lib"
	healthy "$SITE/a/ext.so"
	for profile in rocm rocm-multiarch rocm-portable oneapi; do
		extension ext.so '' --profile=$profile
		healthy --profile=$profile ext.so
	done
}

@test "mixed-installs: two installs, but not the wheels of one environment" {
	library "root/opt/rocm/lib/$HIP"
	library "root/opt/rocm/lib/$BLAS"
	library "$SITE/_rocm_sdk_core/lib/$HIP"
	extension "$SITE/a/ext.so" "$HIP $BLAS" --profile=rocm-portable
	finds mixed-installs --sysroot=root "$SITE/a/ext.so"
	has "$said" "$HIP is from $PWD/$SITE, and $BLAS from $PWD/root/opt/rocm"
	library "${SITE/lib/lib64}/_rocm_sdk_libraries/lib/$BLAS"
	healthy --sysroot=root "$SITE/a/ext.so"
	library "$SITE/_rocm_sdk_libraries_gfx90a/lib/$BLAS"
	healthy --sysroot=root "$SITE/a/ext.so"
}

@test "mixed-installs: an install's own library counts, and one that was just built does not" {
	library root/usr/lib/libamd_comgr.so.2
	needing "root/opt/rocm/lib/$HIP" libamd_comgr.so.2
	finds mixed-installs --sysroot=root "root/opt/rocm/lib/$HIP"
	needing "src/$BLAS" libamd_comgr.so.2
	healthy --sysroot=root "src/$BLAS"
}

@test "duplicate-runtime: a copy under another name or version, but not a hard link" {
	library "lib/$HIP"
	ln "lib/$HIP" lib/libamdhip64.so
	needing ext.so "$HIP libamdhip64.so" -rpath '$ORIGIN/lib'
	healthy ext.so
	cp --remove-destination "lib/$HIP" lib/libamdhip64.so
	finds duplicate-runtime ext.so
	has "$said" "$PWD/lib/$HIP, and $PWD/lib/libamdhip64.so"
	for other in libamdhip64.so.96 libamdhip64-1a2b3c4d.so.97; do
		library "lib/$other"
		needing ext.so "$HIP $other" -rpath '$ORIGIN/lib'
		finds duplicate-runtime ext.so
	done
}

@test "shadowed: only where LD_LIBRARY_PATH changes which ROCm is loaded" {
	library "mine/$HIP"
	library mine/libplain.so
	cp -r mine other
	ln -s mine same
	needing ext.so "$HIP libplain.so" -rpath '$ORIGIN/mine'
	needing old.so $HIP --disable-new-dtags -rpath '$ORIGIN/mine'
	needing bare.so $HIP
	LD_LIBRARY_PATH=$PWD/other finds shadowed ext.so
	has "$said" "gives $PWD/other/$HIP in place of $PWD/mine/$HIP"
	LD_LIBRARY_PATH=$PWD/same healthy ext.so
	LD_LIBRARY_PATH=$PWD/other healthy old.so bare.so
}

@test "no-gpu-code: features, generic targets, families and every bundle count" {
	gpu_library ext.so gfx90a:xnack-,gfx906:sramecc+,gfx11-generic
	healthy --gpu=gfx90a,gfx90a:sramecc+:xnack-,gfx906,gfx1102,gfx110X-all ext.so
	finds 'no-gpu-code no-gpu-code no-gpu-code' --gpu=gfx90a:xnack+,gfx906:sramecc-,gfx1201 ext.so
	has "$said" 'has no code for gfx1201, only for gfx90a:xnack-, gfx906:sramecc+, gfx11-generic'
	has "$said" --offload-arch=gfx1201
	gpu_library ext.so gfx90a,gfx942 gfx90a
	finds no-gpu-code --gpu=gfx90a,gfx942 ext.so
	has "$said" 'only some of the bundles'
	gpu_library ext.so amdgcnspirv
	library host.so
	healthy --gpu=gfx942 ext.so host.so
	refused 2 "unknown GPU target" therock check --gpu=gfx94z ext.so
}

@test "no-gpu-code: this machine's GPUs, with the runtime's variables" {
	gpu_library ext.so gfx1030,gfx90a:xnack-
	mkdir root
	healthy --sysroot=root ext.so
	gpu_node root 1 100301
	finds no-gpu-code --sysroot=root ext.so
	has "$said" 'error: ext.so has no code for gfx1031'
	HSA_OVERRIDE_GFX_VERSION=10.3.0 healthy --sysroot=root ext.so
	HSA_OVERRIDE_GFX_VERSION=10.3.0 healthy --gpu=gfx1031 ext.so
	HSA_OVERRIDE_GFX_VERSION=10.3.0 finds no-gpu-code --gpu=gfx942 ext.so
	gpu_node root 2 90010
	finds no-gpu-code --sysroot=root ext.so
	has "$said" 'warning: '
	HSA_XNACK=1 finds 'no-gpu-code no-gpu-code' --sysroot=root ext.so
}

@test "no-gpu-code: code objects and bundles are judged too" {
	code_object gfx1030 k.hsaco
	python 'elf.write("k.bundle", compressed(bundle({"gfx1030": read("k.hsaco")}), 3))'
	healthy --gpu=gfx1030 k.hsaco k.bundle
	finds 'no-gpu-code no-gpu-code' --gpu=gfx90a k.hsaco k.bundle
}

@test "missing-kpack: a library of the closure lacks its device wheel" {
	local wheel=$SITE/_rocm_sdk_libraries
	split_library "$wheel/lib/$BLAS" '../.kpack/blas_lib_@GFXARCH@.kpack'
	extension "$SITE/a/ext.so" $BLAS
	mkdir "$wheel/.kpack"
	touch "$wheel/.kpack/blas_lib_gfx942.kpack"
	healthy --gpu=gfx942:xnack- "$SITE/a/ext.so"
	finds missing-kpack --gpu=gfx1151 "$SITE/a/ext.so"
	has "$said" 'device-gfx1151'
}

@test "profile-mismatch: entries that are missing or out of order, but not extra ones" {
	library ext.so -rpath "/usr/lib/a:$(expected_list rocm | sed '9a$ORIGIN/own' | paste -sd:)"
	healthy --profile=rocm ext.so
	healthy --depth=2 --family=gfx942 ext.so
	finds profile-mismatch --profile=rocm --dtags=rpath ext.so
	library ext.so -rpath "$(expected_list rocm | sed 3d | paste -sd:)"
	healthy ext.so
	finds profile-mismatch --profile=rocm ext.so
	has "$said" "1 of the profile's 79 entries are missing from the RUNPATH: '\$ORIGIN/../_rocm_sdk_core/lib'"
	library ext.so -rpath "/opt/rocm/lib:$(expected_list rocm | paste -sd:)"
	finds profile-mismatch --profile=rocm ext.so
	has "$said" "out of order: the profile has '/opt/rocm/lib' after"
	refused 2 rocm-portable therock check --profile=rocm-portible ext.so
}

@test "unexpected-export: with either hash table, versions, no sections and any machine" {
	local style
	echo 'int puts(); int api_one(void) { return puts(""); } int PyInit_x, leaked;
		__attribute__((weak)) int frail; __attribute__((visibility("hidden"))) int own;' >x.c
	echo 'V1 { global: api_*; PyInit_*; local: *; };' >x.map
	for style in gnu sysv; do
		cc -fPIC -shared x.c -o x.so -Wl,--hash-style=$style
		drop_section_headers x.so
		finds unexpected-export --exports=api_,PyInit_ x.so
		has "$said" '2 symbols are exported outside the prefixes: frail, leaked'
	done
	cc -fPIC -shared x.c -o x.so -Wl,--version-script=x.map
	healthy --exports='api_*, PyInit_' x.so
	foreign powerpc-linux-gnu big.so -Wl,--hash-style=gnu
	finds unexpected-export --exports=api_ big.so
	has "$said" 'prefixes: leaked'
	refused 2 empty therock check --exports=, x.so
}
