# therock wheel name, and the usage that the verbs share.

load wheel

# named WANTED OPTION...
named() {
	same "$(therock wheel name --name=jaxlib --wheel-version=0.8.0 "${@:2}")" "jaxlib-$1"
}

wrong() {
	refused 2 "$1" therock wheel name "${@:2}"
}

@test "each system and CPU has JAX's platform tag" {
	local os cpu tag
	while read -r os cpu tag; do
		named "0.8.0-cp312-cp312-$tag.whl" --python-version=3.12 "--os=$os" "--cpu=$cpu"
	done <<-EOF
		Linux x86_64 manylinux2014_x86_64
		linux aarch64 manylinux2014_aarch64
		Linux ppc64le manylinux2014_ppc64le
		Darwin x86_64 macosx_11_0_x86_64
		Darwin arm64 macosx_11_0_arm64
		Windows amd64 win_amd64
	EOF
}

@test "the free-threaded, no-ABI, pure and sdist forms are JAX's" {
	named 0.8.0-cp313-cp313t-win_amd64.whl --python-version=3.13 --free-threaded --os=Windows --cpu=AMD64
	named 0.8.0-py3-none-manylinux_2_27_x86_64.whl --no-abi --platform-tag=manylinux_2_27_x86_64
	named 0.8.0-py3-none-macosx_10_14_x86_64.whl --no-abi --platform-tag=macosx-10.14-x86_64
	named 0.8.0-py3-none-any.whl --pure --python-version=3.12
	named 0.8.0.tar.gz --sdist
	named 0.8.0.dev20260105+1a2b.rocm7-py3-none-any.whl --pure --version-suffix=.dev20260105+1A2b-rocm7
}

@test "--abi3 names the oldest Python" {
	named 0.8.0-cp39-abi3-linux_x86_64.whl --abi3 --python-version=3.9 --platform-tag=linux_x86_64
	named 0.8.0-cp32-abi3-win32.whl --abi3 --python-version=3.2 --platform-tag=win32
	local given=(--name=p --wheel-version=1 --abi3)
	wrong "the oldest Python" "${given[@]}"
	wrong "no stable ABI" "${given[@]}" --python-version=3.13 --free-threaded
	wrong "conflicts with --pure" "${given[@]}" --python-version=3.9 --pure
}

@test "a project's name is normalised" {
	same "$(therock wheel name --name=JAX-rocm7._Plugin --wheel-version=1 --sdist)" jax_rocm7_plugin-1.tar.gz
	has "$(therock wheel name --name=a --wheel-version=1 --sdist --json)" '"name": "a-1.tar.gz"'
}

@test "versions are normalised and refused as Python's packaging does it" {
	need_python pip
	local version versions=(1 v01.020 0!1 02!1 1.0-ALPHA 1.0.b_2 1c3 1preview-04 1.0-1 1r 1_rev.2 1dev
		1a1.post2.dev3 1.0+Ubuntu-01_x 1a-1 1a.-1 1a. ' 1.0 ' 1. .1 1..0 1+ 1+a..b 1.dev1a1 1- x 1! '1 0' 1rcc)
	for version in "${versions[@]}"; do
		therock wheel name --name=p --sdist "--wheel-version=$version" 2>/dev/null || echo refused
	done >got
	"$PYTHON" - "${versions[@]}" >wanted <<-'EOF'
		import sys
		from pip._vendor.packaging.version import InvalidVersion, Version
		for text in sys.argv[1:]:
		    try:
		        print(f"p-{Version(text)}.tar.gz")
		    except InvalidVersion:
		        print("refused")
	EOF
	diff got wanted
}

@test "an unknown pair lists the known ones" {
	wrong "Linux x86_64, Linux aarch64" --name=p --wheel-version=1 --no-abi --os=Darwin --cpu=ppc64le
}

@test "the table of platforms is data, however it was saved" {
	mkdir data
	export THEROCK_DATA_DIR=$PWD/data
	printf '\xef\xbb\xbf# ours\r\n\r\nLINUX\triscv64  Manylinux_2_39_riscv64 ' >data/platform-tags
	named 0.8.0-py3-none-manylinux_2_39_riscv64.whl --no-abi --os=Linux --cpu=riscv64
	printf '\nLinux riscv64\n' >data/platform-tags
	refused 1 "platform-tags:2:" therock wheel name --name=p --wheel-version=1 --no-abi
}

@test "what is missing, malformed or in conflict is refused" {
	local given=(--name=p --wheel-version=1)
	wrong --name= --wheel-version=1 --pure
	wrong --wheel-version= --name=p --pure
	wrong "not a project name" --name=../p --wheel-version=1 --pure
	wrong "not a project name" --name=p- --wheel-version=1 --pure
	wrong "not a version" "${given[@]}" --pure --version-suffix=/x
	wrong --python-version "${given[@]}"
	wrong "not a Python version" "${given[@]}" --python-version=3.12.1
	wrong "no free-threaded" "${given[@]}" --python-version=3.12 --free-threaded
	wrong conflicts "${given[@]}" --no-abi --free-threaded
	wrong conflicts "${given[@]}" --pure --platform-tag=win32
	wrong conflicts "${given[@]}" --no-abi --os=Linux --platform-tag=win32
	wrong "not a platform tag" "${given[@]}" --no-abi --platform-tag=a/b
}

@test "a verb refuses the options of the others" {
	wrong "does not take --editable" --editable
	refused 2 "does not take --sdist" therock wheel pack . --sdist
	refused 2 "does not take --name" therock wheel repair x.whl --name=p
	refused 2 "its own depth" therock wheel repair x.whl --depth=1
	refused 2 "did you mean repair" therock wheel repare
	refused 2 "a verb is needed" therock wheel
}
