#!/usr/bin/env bats
# check and inspect on a wheel.
# shellcheck disable=SC2030,SC2031 # each test has its own variables
# shellcheck disable=SC2016,SC2154 # $ORIGIN is for the loader; fixtures.bash sets said and list

load ../support/common
load ../elf/fixtures

HIP=libamdhip64.so.5
SITE=venv/lib/python3.12/site-packages
PATHS='[.files[0].libraries[].path] | join(" ")'

# zip_tree [TAG [ALTERED-MEMBER]]: makes $wheel from the directory tree.
zip_tree() {
	local tag=${1:-cp312-cp312-linux_$(uname -m)}
	wheel=demo-1-$tag.whl
	python 'wheel("tree", *sys.argv[1:])' "$wheel" "$tag" "${@:2}"
}

# extension PATH NAMES [LIST-OPTION]...
extension() {
	with_list "${@:3}"
	needing "tree/$1" "$2" "${list[@]}"
}

@test "a sound wheel is healthy in the standard layouts, with no ROCm on the machine" {
	extension pkg/ext.so "$HIP librocblas.so.4"
	zip_tree
	mkdir empty
	healthy --sysroot=empty --profile=rocm "$wheel"
	healthy "$wheel"
	same "$(ask "$PATHS" check "$wheel")" \
		"/VENV/${SITE#*/}/_rocm_sdk_core/lib/$HIP /VENV/${SITE#*/}/_rocm_sdk_libraries/lib/librocblas.so.4"
	same "$(ask '.files[0].other_layouts[] | "\(.layout) \(.libraries[1].path)"' check "$wheel")" \
		"venv-family /VENV/${SITE#*/}/_rocm_sdk_libraries_gfx950_dcgpu/lib/librocblas.so.4
venv-tarball /VENV/${SITE#*/}/rocm/lib/librocblas.so.4
dist-packages /usr/local/lib/python3.12/dist-packages/_rocm_sdk_libraries/lib/librocblas.so.4
opt-rocm /opt/rocm/lib/librocblas.so.4"
	run -0 therock check --tree "$wheel"
	has "$output" "in the layout opt-rocm:
    $HIP => /opt/rocm/lib/$HIP [runpath /opt/rocm/lib]"
	silent ls -A "$TMPDIR"
}

@test "a list that cannot reach ROCm's wheels is an error, whatever this machine has" {
	library "root/opt/rocm/lib/$HIP"
	library "root/usr/lib/$HIP"
	extension a/b/c/deep.so $HIP
	extension top.so $HIP
	zip_tree
	LD_LIBRARY_PATH=/usr/lib finds 'missing-library missing-library' --sysroot=root "$wheel"
	has "$said" "the RUNPATH has the wrong number of '..' for the file's depth"
	has "$said" "therock wheel repair"
	has "$said" '$ORIGIN/../../../_rocm_sdk_core/lib'
	has "$said" '$ORIGIN/_rocm_sdk_core/lib'
}

@test "a profile is asked of each file that needs ROCm, for its own depth" {
	extension a/b/c/deep.so $HIP --depth=3
	library tree/a/helper.so
	zip_tree
	healthy --profile=rocm "$wheel"
	finds profile-mismatch --profile=rocm-portable "$wheel"
}

@test "with --site it loads what the installed wheel loads, and writes nothing there" {
	need /usr/bin/python3
	/usr/bin/python3 -m pip --version || missing pip
	local site=$PWD/site before
	library "$site/_rocm_sdk_core/lib/$HIP"
	library "$site/pkg/libold.so"
	library tree/demo-1.data/purelib/pure/libpure.so
	library tree/pkg.libs/libown.so
	needing tree/demo-1.data/platlib/pkg/ext.so "$HIP libown.so libpure.so libold.so" \
		-rpath '$ORIGIN:$ORIGIN/../pkg.libs:$ORIGIN/../pure:$ORIGIN/../_rocm_sdk_core/lib'
	zip_tree "py3-none-linux_$(uname -m)"
	before=$(find site -printf '%p %T@\n')
	healthy --site=site "$wheel"
	same "$(find site -printf '%p %T@\n')" "$before"
	run -0 ask '.files[] | select(.path | endswith("ext.so")) | .installed, .libraries[].path' \
		check --site=site "$wheel"
	/usr/bin/python3 -m pip install -q --no-index --no-deps --target=target "$wheel"
	cp -r target/. site
	same "$output" "$site/pkg/ext.so"$'\n'"$(ldd site/pkg/ext.so | awk '/=>/ { print $3 }' | xargs realpath)"
}

@test "with --site, that site's ROCm is the one that counts" {
	extension pkg/ext.so libamdhip64.so.97
	zip_tree
	library $SITE/_rocm_sdk_core/lib/libamdhip64.so.96
	finds missing-library --site=$SITE "$wheel"
	has "$said" 'only another version'
	refused 1 'the site absent is not a directory' therock check --site=absent "$wheel"
	touch venv/pyvenv.cfg
	refused 2 'is a venv' therock check --site=venv "$wheel"
}

@test "with --site, the repair that is advised for another package's library works" {
	library "$SITE/other/it's/libother.so.1"
	needing tree/pkg/deep/ext.so libother.so.1
	zip_tree
	finds missing-library --site=$SITE "$wheel"
	has "$said" 'the package other has it'
	said=${said/%WHEEL/$wheel}
	apply_fix 'therock wheel repair'
	healthy --site=$SITE "wheelhouse/$wheel"
	python 'import zipfile; zipfile.ZipFile(sys.argv[1]).extractall(sys.argv[2])' "wheelhouse/$wheel" $SITE
	loads $SITE/pkg/deep/ext.so
}

@test "--provided, --preload and --ignore hold for a wheel, in every layout" {
	library host/torch/lib/libc10.so
	extension pkg/ext.so "$HIP libc10.so" --depth=1
	zip_tree "cp312-cp312-manylinux_2_28_$(uname -m)"
	finds missing-library "$wheel"
	healthy '--provided=libc10*' "$wheel"
	healthy --preload=host/torch/lib/libc10.so "$wheel"
	healthy --ignore=missing-library "$wheel"
	local option
	for option in '--provided=libc10*' --preload=host/torch/lib/libc10.so; do
		same "$(ask '[.files[0].other_layouts[].libraries[] | select(.path)] | length' check "$option" "$wheel")" 8
	done
	zip_tree '' pkg/ext.so
	healthy --ignore=missing-library,record-mismatch "$wheel"
}

@test "a library of ROCm that no wheel has is expected in /opt/rocm" {
	extension pkg/ext.so libmigraphx.so.2 --depth=1
	zip_tree
	healthy "$wheel"
	same "$(ask "$PATHS" check "$wheel")" /opt/rocm/lib/libmigraphx.so.2
}

@test "scripts and data land below the prefix" {
	library tree/demo-1.data/data/lib/libdata.so
	needing tree/demo-1.data/scripts/tool libdata.so -rpath '$ORIGIN/../lib'
	zip_tree
	mkdir -p $SITE
	healthy --site=$SITE "$wheel"
	same "$(ask '.files[0] | "\(.installed) \(.libraries[0].path)"' check --site=$SITE "$wheel")" \
		"$PWD/venv/bin/tool $PWD/venv/lib/libdata.so"
}

@test "a private library may rely on the RPATH of the extension that loads it" {
	library tree/pkg.libs/libb.so
	needing tree/pkg.libs/liba.so libb.so
	needing tree/pkg/ext.so liba.so --disable-new-dtags -rpath '$ORIGIN/../pkg.libs'
	zip_tree
	healthy "$wheel"
	needing tree/pkg/ext.so liba.so -rpath '$ORIGIN/../pkg.libs'
	zip_tree
	finds 'missing-library missing-library' "$wheel"
}

@test "a directory of the build machine is a build path in a wheel" {
	mkdir mine
	library tree/pkg/ext.so -rpath "/tmp:$PWD/mine"
	zip_tree
	finds build-path "$wheel"
}

@test "bundled-rocm, record-mismatch and tag-mismatch are findings on the wheel" {
	library tree/pkg.libs/libamdhip64-1a2b3c4d.so.5
	echo >tree/pkg.py
	zip_tree
	finds bundled-rocm "$wheel"
	has "$said" pkg.libs/libamdhip64-1a2b3c4d.so.5
	rm -r tree/pkg.libs
	library tree/ext.so
	zip_tree '' pkg.py
	finds record-mismatch "$wheel"
	has "$said" pkg.py
	zip_tree py3-none-any
	finds tag-mismatch "$wheel"
	same "$(ask '.files[] | select(.findings != []).path' check "$wheel")" "$wheel"
}

@test "a wheel for another machine, or for oneAPI, needs no sysroot" {
	foreign powerpc64le-linux-gnu stubs/libc.so.6
	foreign powerpc64le-linux-gnu stubs/libsycl.so.8
	foreign powerpc64le-linux-gnu tree/pkg/ext.so stubs/* '-Wl,-rpath,$ORIGIN/../../..'
	zip_tree cp312-cp312-linux_ppc64le
	healthy --profile=oneapi "$wheel"
}

@test "inspect shows each binary, and both commands see the wheel's kpack archives" {
	split_library tree/pkg/libsplit.so '.kpack/own_@GFXARCH@.kpack'
	mkdir tree/pkg/.kpack dist
	touch tree/pkg/.kpack/own_gfx942.kpack tree/pkg/__init__.py
	code_object gfx1030 tree/pkg/k.hsaco
	zip_tree
	mv "$wheel" dist
	same "$(ask '.files[] | [.path, .targets[], .kernels[0].name // empty]' inspect dist)" \
		"[\"dist/$wheel/pkg/k.hsaco\",\"gfx1030\",\"saxpy\"]
[\"dist/$wheel/pkg/libsplit.so\",\"gfx942\"]"
	finds no-gpu-code --gpu=gfx942 dist
	finds missing-kpack --gpu=gfx1030 dist
}

@test "a damaged wheel or member is an error, and nothing is left behind" {
	library tree/pkg/ext.so
	head -c 400 tree/pkg/ext.so >tree/pkg/cut.so
	zip_tree
	refused 1 "$wheel/pkg/cut.so is truncated" therock check --tree "$wheel"
	has "$output" "$wheel/pkg/ext.so"
	refused 1 "$wheel/pkg/cut.so is truncated" therock inspect "$wheel"
	TMPDIR=$PWD/absent refused 1 'cannot make a directory' therock check "$wheel"
	truncate -s -30 "$wheel"
	refused 1 "$wheel" therock check "$wheel"
	silent ls -A "$TMPDIR"
}

@test "a reader that goes away leaves no temporary files" {
	python '[elf.write(f"tree/pkg/{i}.so", elf.image()) for i in range(200)]'
	zip_tree
	python 'import subprocess
out, into = os.pipe()
os.close(out)
assert subprocess.run(["therock", "check", sys.argv[1]], stdout=into).returncode == -13' "$wheel"
	silent ls -A "$TMPDIR"
}

@test "pack and then check is clean, for random trees" {
	local seed depth path profiles=(rocm rocm-multiarch rocm-portable)
	for seed in 0 1 2 3 4 5; do
		RANDOM=$seed
		rm -rf tree dist
		library tree/pkg.libs/libown.so
		for _ in 1 2 3; do
			path=tree up='$ORIGIN'
			for ((depth = RANDOM % 5; depth > 0; depth--)); do
				path+=/d$((RANDOM % 2)) up+=/..
			done
			needing "$path/e$RANDOM.so" "$HIP librccl.so.1 libown.so" \
				-rpath "/tmp/pip-build-env-x/lib:$up/pkg.libs:$up/_solib_k8"
		done
		therock wheel pack tree -d dist --name=demo --wheel-version=1 --python-version=3.12 \
			--gpu-platform=rocm --platform-version=7 --profile="${profiles[seed % 3]}"
		healthy --profile="${profiles[seed % 3]}" dist/*.whl
	done
}
