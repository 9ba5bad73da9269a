#!/usr/bin/env bash
# therock run against the same program alone, with ROCm 7's defaults.
# shellcheck disable=SC2317 # turns calls the functions by name
# shellcheck source=tests/rocm7/common.bash
. "$TEST_SOURCE/tests/rocm7/common.bash"
bench_on_rocm7
# shellcheck source=tests/bench/common.bash
. "$TEST_SOURCE/tests/bench/common.bash"

rounds=${BENCH_ROUNDS:-3}
cc -O2 -D__HIP_PLATFORM_AMD__ "$TEST_SOURCE/tests/rocm7/fft.c" -o fft -lrocfft -lamdhip64
cc -O2 -DLINKED "$TEST_SOURCE/tests/drop-in/client.c" -o client -pthread -lhiprtc
use_gpus gfx1100
# comgr's cache is on by default, and lives here.
export XDG_CACHE_HOME=$work/xdg ROCFFT_RTC_CACHE_PATH=:memory: CLIENT_OPTIONS=--offload-arch=gfx1100

empty_caches() {
	rm -rf "$XDG_CACHE_HOME" "$THEROCK_CACHE_DIR"
	mkdir "$XDG_CACHE_HOME"
}

# The time of the plans alone, without the start of HIP.
plans() {
	wall=$("$@" ./fft 8 64 100 256 360 1000 1024 4096 2>fft.log) || { cat fft.log >&2 && exit 2; }
	cpu=0
}

fft_cold() { empty_caches && plans; }
fft_warm() { plans; }
served_cold() { empty_caches && plans therock run --; }
served_warm() { plans therock run --; }
turns "$rounds" fft_cold served_cold
# This fills comgr's cache again. Warm runs are short, and vary by half.
plans
turns $((5 * rounds)) fft_warm served_warm
report "drop-in: rocFFT's eight plans, every cache empty" "$(of fft_cold wall)" "$(of served_cold wall)" at-least 1.7
report "drop-in: the same again, against comgr's warm cache" "$(of fft_warm wall)" "$(of served_warm wall)" at-least 4

threads_alone() { empty_caches && CLIENT_THREADS=2 CLIENT_EACH=16 measure 1 ./client threads; }
threads_served() { empty_caches && CLIENT_THREADS=2 CLIENT_EACH=16 measure 1 therock run -- ./client threads; }
turns "$rounds" threads_alone threads_served
report "drop-in: two threads and 32 small kernels" "$(of threads_alone wall)" "$(of threads_served wall)" at-least 5

empty_caches
CLIENT_THREADS=64 CLIENT_DISTINCT=16 therock run -- ./client threads children >/dev/null
report "drop-in: workers for 64 threads, over the cores" "$(wc -l <workers)" "$(nproc)" at-most 1

idle_alone() { measure 200 env /bin/true; }
idle_served() { measure 200 env "$preload" /bin/true; }
preload=$(therock run --print-env)
turns "$rounds" idle_alone idle_served
report "drop-in: ms added to a process that never compiles" \
	"$(awk -v a="$(of idle_served wall)" -v b="$(of idle_alone wall)" 'BEGIN { print a - b }')" 1 at-most 1
