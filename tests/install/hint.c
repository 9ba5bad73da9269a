/* SPDX-License-Identifier: MIT */
#include "install/hint.h"
#include "oom.h"

#define PIP "pip install --index-url https://repo.amd.com/rocm/whl-multi-arch/ "

static const char *library_hint(therock_ctx *ctx, const char *dir, const char *library)
{
	AUTO(therock_install_freep) therock_install *install = NULL;
	AUTO_FREE char *hint = NULL;

	if (dir) {
		CHECK_OK(therock_install_probe(ctx, dir, &install));
		CHECK(install);
	}
	CHECK_OK(therock_hint_library(ctx, install, library, &hint));
	return tap_format("%s", hint ? hint : "(none)");
}

static const char *device_hint(therock_ctx *ctx, const char *dir, const char *path, const char *gpu)
{
	AUTO(therock_install_freep) therock_install *install = NULL;
	AUTO_FREE char *hint = NULL;

	CHECK_OK(therock_install_probe(ctx, dir, &install));
	CHECK(install);
	CHECK_OK(therock_hint_device(ctx, install, path, gpu, &hint));
	return tap_format("%s", hint);
}

static void make_installs(void)
{
	tap_write("site/_rocm_sdk_core/lib/libamdhip64.so.7", "");
	tap_write("conda/lib/libamdhip64.so.6", "");
	tap_write("conda/conda-meta/history", "");
	tap_write("root/usr/lib/libamdhip64.so.5", "");
	tap_write("root/opt/rocm-6.4.1/lib/libamdhip64.so.6", "");
	tap_write("root/opt/rocm/core-10.2/lib/libamdhip64.so.7", "");
	tap_write("root/opt/rocm/core-10.2/.info/version", "10.2.1\n");
}

TEST(a_wheel_is_installed_from_AMDs_index)
{
	make_installs();
	CHECK_TEXT(library_hint(ctx, NULL, "librocblas.so.5"),
		   "install rocm-sdk-libraries: " PIP "'rocm[libraries]'");
	CHECK_TEXT(library_hint(ctx, NULL, "librocdecode.so.1"),
		   "install rocm-sdk-core: " PIP "rocm");
	CHECK_TEXT(library_hint(ctx, "site", "libhipfile.so.0"),
		   "install rocm-sdk-core: " PIP "--upgrade rocm");
	CHECK_TEXT(library_hint(ctx, "site", "libmigraphx_gpu.so"),
		   "use a ROCm that has the library of migraphx");
	CHECK_TEXT(library_hint(ctx, "site", "libz.so.1"), "(none)");
	tap_write("site/rocm_sdk_core-7.15.0a20260630.dist-info/METADATA", "");
	CHECK_HAS(library_hint(ctx, "site", "librccl.so.1"), "//rocm.nightlies.amd.com/");
}

TEST(only_HIPs_headers_are_in_the_core_wheel)
{
	AUTO_FREE char *hint = NULL;

	CHECK_OK(therock_hint_component(ctx, NULL, "hiprtc", true, &hint));
	CHECK_TEXT(hint, "install rocm-sdk-core: " PIP "rocm");
	CHECK_OK(therock_hint_component(ctx, NULL, "hsa", true, &hint));
	CHECK_TEXT(hint, "install rocm-sdk-devel: " PIP "'rocm[devel]' && rocm-sdk init");
}

TEST(each_kind_of_install_gets_its_own_package_manager)
{
	make_installs();
	CHECK_OK(therock_ctx_set_sysroot(ctx, "root"));
	CHECK_TEXT(library_hint(ctx, "conda", "libamd_comgr.so.2"),
		   "run: conda install -c conda-forge rocm-comgr");
	CHECK_TEXT(library_hint(ctx, "root/usr", "librocfft.so.0"),
		   "run: sudo apt install librocfft-dev (or: sudo dnf install rocfft-devel)");
	tap_write("root/etc/redhat-release", "");
	CHECK_TEXT(library_hint(ctx, "root/usr", "librocfft.so.0"),
		   "run: sudo dnf install rocfft-devel");
	tap_shell("mv root/etc/redhat-release root/etc/debian_version");
	CHECK_TEXT(library_hint(ctx, "root/opt/rocm-6.4.1", "librocfft.so.0"),
		   "run: sudo apt install rocm");
	CHECK_TEXT(library_hint(ctx, "root/opt/rocm/core-10.2", "librocfft.so.0"),
		   "run: sudo apt install amdrocm-core-sdk10.2");
	CHECK_TEXT(device_hint(ctx, "root/opt/rocm/core-10.2", NULL, "gfx942"),
		   "run: sudo apt install amdrocm10.2-gfx942");
}

TEST(device_code_comes_from_the_wheel_of_the_library_that_lacks_it)
{
	make_installs();
	CHECK_TEXT(device_hint(ctx, "site", NULL, "gfx942"),
		   "install rocm-sdk-device-gfx942: " PIP "'rocm[libraries,device-gfx942]'");
	CHECK_TEXT(device_hint(ctx, "conda", "/s/torch/lib/libtorch_hip.so", "gfx1151"),
		   "install amd-torch-device-gfx1151: " PIP "'torch[device-gfx1151]'");
	CHECK_TEXT(device_hint(ctx, "site", NULL, "gfx803"),
		   "use a ROCm that was built for gfx803; AMD has no wheel for it");
}

TEST(a_library_has_a_place_in_the_wheels)
{
	static const char *const cases[][2] = {
		{ "librocblas.so.5", "libraries " },
		{ "librocm_sysdeps_z.so.1", "core rocm_sysdeps/lib" },
		{ "librocm-openblas.so.0", "core host-math/lib" },
		{ "libhiptensor.so.0", "- -" },
		{ "libz.so.1", "- -" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *wheel;
		const char *subdir;

		CHECK_OK(therock_library_home(ctx, cases[i][0], &wheel, &subdir));
		CHECK_TEXT(tap_format("%s %s", wheel ? wheel : "-", subdir ? subdir : "-"),
			   cases[i][1]);
	}
}

static therock_status give_hints(therock_ctx *ctx, const void *root)
{
	AUTO(therock_install_freep) therock_install *install = NULL;
	AUTO_FREE char *hint = NULL;

	TRY(therock_ctx_set_sysroot(ctx, root));
	TRY(therock_install_probe(ctx, "root/opt/rocm/core-10.2", &install));
	TRY(therock_hint_device(ctx, install, NULL, "gfx942", &hint));
	TRY(therock_hint_rocm(ctx, &hint));
	CHECK(strstr(hint, PIP "rocm\n") && strstr(hint, "libamdhip64-dev"));
	return THEROCK_OK;
}

TEST(each_allocation_may_fail)
{
	make_installs();
	oom_sweep(give_hints, "root");
}
