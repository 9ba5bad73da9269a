#!/usr/bin/env bats
# Python's build tools, from the conda prefix TEST_CONDA_BUILDERS: build, uv and meson-python.
# shellcheck disable=SC2016,SC2030,SC2031 # $ORIGIN; bats has subshells
load ../support/common
load ../bin/examples
load ../bin/isolated-build

need_builders() {
	[[ -n ${TEST_CONDA_BUILDERS-} ]] || missing "conda-forge's build tools (TEST_CONDA_BUILDERS)"
	PATH=$TEST_CONDA_BUILDERS/bin:$PATH
}

@test "build's isolated environment gets its own ROCm" {
	need_builders
	isolated_project
	run python -m build --wheel project
	same "$(<chosen)" 7.2
}

@test "uv's isolated environment gets its own ROCm" {
	need_builders
	isolated_project
	run uv build --wheel --offline --no-config --no-index --find-links=dist --python="$(command -v python)" project
	same "$(<chosen)" 7.2
}

@test "meson-python: a project with a shared library keeps the RUNPATH" {
	need_builders
	example meson-python
	python -m pip install --isolated --no-index --no-build-isolation --no-cache-dir --target "$SITE" .
	same "$(search_list "$SITE/.demo.mesonpy.libs/libhipversion.so" | sed 's/${ORIGIN}/$ORIGIN/')" \
		"$(expected_list rocm)"
	calls_hip "import ctypes, glob; print(ctypes.CDLL(*glob.glob('$SITE/demo/ext.*')).ext_hip_version())"
	therock check --rocm="$SITE" --ignore=missing-symbol "$SITE"/demo/ext.*.so
}
