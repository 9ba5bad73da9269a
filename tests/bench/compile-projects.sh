#!/usr/bin/env bash
# therock compile with the options that public projects pass, beside plain hipRTC 6.3.3.
# TEST_CONDA_CUPY is a prefix with conda-forge's cupy-core, of which only the headers are used.
# shellcheck source=common.bash
. "$(dirname "$0")/common.bash"
need "${TEST_CONDA_ROCM:-TEST_CONDA_ROCM}/lib/libhiprtc.so"
export ROCM_PATH=$TEST_CONDA_ROCM
# shellcheck source=compile.bash
. "$TEST_SOURCE/tests/bench/compile.bash"

# MIOpen's -D values change with each kernel, and its headers test them.
configured() {
	printf '%s\n' '#if LOCAL_SIZE < 1' '#error' '#endif'
	small "$1"
}

# A kernel in the shape that CuPy gives a function of two arrays.
elementwise() {
	local types=(float double int 'long long' float) formulas=('a + b' 'a * b' 'a - b' 'max(a, b)')
	local array="CArray<${types[$1 % 5]}, 1, 1, 1>"
	printf '#include <cupy/%s.cuh>\n' complex carray atomics hip_workaround
	cat <<-EOF
		extern "C" __global__ void cupy_$1(const $array left, const $array right, $array result, CIndexer<1, 1> place)
		{
		#pragma unroll 1
			CUPY_FOR(i, place.size()) {
				place.set(i);
				const auto a = left[place.get()], b = right[place.get()];
				result[place.get()] = ${formulas[$1 % 4]};
			}
		}
	EOF
}

echo "plain hipRTC 6.3 / ten new kernels in one command with one worker, wall ms"
ten "CuPy's options" 2.8 small --std=c++11 -fcuda-flush-denormals-to-zero
ten "MIOpen's options" 2.8 configured -DLOCAL_SIZE=@ -DMIOPEN_USE_FP32=1 -D__HIP_PLATFORM_AMD__=1 \
	-Wno-cuda-compat -fno-gpu-rdc -O3 -std=c++17
ten "libCEED's options" 2.8 small -default-device --gpu-architecture=gfx90a -munsafe-fp-atomics \
	-DCEED_RUNNING_JIT_PASS=1
ten "MIGraphX's options" 2.8 small -fno-offload-uniform-block -DMIGRAPHX_NGLOBAL=@ -Weverything \
	-Wno-{c++98-compat-pedantic,conversion,missing-prototypes,unsafe-buffer-usage,unused-command-line-argument} \
	-ftemplate-backtrace-limit=0 -Werror -std=c++17 -fno-gpu-rdc -O3 -Wno-cuda-compat
ten "OpenMM's options" 2.8 small -O3 -ffast-math -munsafe-fp-atomics -Wall -Wno-hip-only -fno-slp-vectorize

cupy=$(echo "${TEST_CONDA_CUPY:-TEST_CONDA_CUPY}"/lib/python3.??/site-packages/cupy/_core/include)
need "$cupy" clang-19
# conda-forge's ROCm lacks the headers of HIP and clang. CuPy wants one macro of the first.
mkdir -p include/hip
echo '#define HIP_VERSION (HIP_VERSION_MAJOR * 10000000 + HIP_VERSION_MINOR * 100000)' >include/hip/hip_version.h
ten "CuPy's elementwise kernels over its headers" 3.5 elementwise --std=c++11 -fcuda-flush-denormals-to-zero \
	"-I$cupy" -Iinclude -isystem "$(clang-19 -print-resource-dir)/include"
