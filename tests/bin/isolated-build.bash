# isolated_project: makes ./project, which requires a wheel of ROCm 7.2 from ./dist. Its backend only
# writes the version of the install that it gets to ./chosen. A venv with ROCm 7.1 is active.
isolated_project() {
	local info=staged/rocm_sdk_core-7.2.dist-info outer=outer/lib/python3.12/site-packages
	/usr/bin/python3 -c 'import pip, wheel' || missing "pip or wheel"
	mkdir -p dist project "$info" "$outer/rocm_sdk_core-7.1.dist-info" {staged,"$outer"}/_rocm_sdk_core/lib
	touch {staged,"$outer"}/_rocm_sdk_core/lib/libamdhip64.so.7
	printf 'Metadata-Version: 2.1\nName: rocm-sdk-core\nVersion: 7.2\n' >"$info/METADATA"
	printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >"$info/WHEEL"
	/usr/bin/python3 -m wheel pack staged -d dist
	printf '%s\n' '[build-system]' 'requires = ["rocm-sdk-core"]' 'build-backend = "backend"' \
		'backend-path = ["."]' >project/pyproject.toml
	printf '%s\n' 'import os' 'def build_wheel(*arguments, **named):' \
		"    os.system('therock-config --rocm-version >$PWD/chosen')" >project/backend.py
	unset ROCM_PATH
	export VIRTUAL_ENV=$PWD/outer PIP_CONFIG_FILE=/dev/null PIP_NO_INDEX=1 PIP_FIND_LINKS=$PWD/dist \
		PIP_DISABLE_PIP_VERSION_CHECK=1
}
