"""pip install ."""

import shlex
import subprocess

from setuptools import Extension, setup


def therock_config(*options: str) -> list[str]:
    return shlex.split(subprocess.check_output(["therock-config", *options], text=True))


setup(
    name="demo",
    version="1.0",
    ext_modules=[
        Extension(
            "demo.ext",
            ["ext.c", "module.c"],
            extra_compile_args=therock_config("--cflags"),
            # The one line.
            extra_link_args=therock_config("--libs", "--rpaths"),
        )
    ],
)
