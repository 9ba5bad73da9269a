/* SPDX-License-Identifier: MIT */
/*
 * fft LENGTH...
 *
 * Has rocFFT make a plan for each length, for which it compiles kernels with hipRTC, some in child
 * processes. Prints the milliseconds that the plans took.
 */
#if __has_include(<rocfft/rocfft.h>)
#include <hip/hip_runtime_api.h>
#include <rocfft/rocfft.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static int make_plan(size_t length)
{
	rocfft_plan plan = NULL;
	const rocfft_status status = rocfft_plan_create(
		&plan, rocfft_placement_inplace, rocfft_transform_type_complex_forward,
		rocfft_precision_single, 1, &length, 1, NULL);

	if (status != rocfft_status_success)
		fprintf(stderr, "no plan for length %zu: status %d\n", length, status);
	return status != rocfft_status_success;
}

int main(int argc, char **argv)
{
	int failed = hipInit(0) != hipSuccess || rocfft_setup() != rocfft_status_success;
	const double start = now();

	for (int i = 1; !failed && i < argc; i++)
		failed = make_plan(strtoul(argv[i], NULL, 10));
	printf("%.1f\n", now() - start);
	fflush(stdout);
	/* The software GPU cannot be shut down. */
	_exit(failed);
}
#endif
