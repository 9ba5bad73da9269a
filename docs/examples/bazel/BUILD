# bazel build //:ext.so && install -D bazel-bin/ext.so SITE-PACKAGES/demo/ext.so
load("@rocm//:flags.bzl", "ROCM_LINKOPTS")

cc_binary(
    name = "ext.so",
    srcs = ["ext.c"],
    # The one line: ROCm's libraries, and the RUNPATH.
    linkopts = ROCM_LINKOPTS,
    linkshared = True,
    deps = ["@rocm//:headers"],
)
