"""keeps-working.py JOB FIRST COUNT: what the real loader loaded before JOB, it loads afterwards.

JOB is repair, pack or patch. Each seed gives an environment with libraries all over ROCm's wheels
and other packages, and a wheel whose binaries reach them in random ways.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).parent
PREFIX = Path("env").absolute()
SITE = PREFIX / "lib/python3.12/site-packages"
NAME = f"demo-1-cp312-cp312-linux_{os.uname().machine}.whl"
CORE = "_rocm_sdk_core/lib"
KNOWN = {
    "libamdhip64.so.97": [CORE, "rocm/lib", "_rocm_sdk_core_x1/lib", f"{CORE}/odd"],
    "librocdecode.so.1": [CORE],
    "librocblas.so.94": [
        "_rocm_sdk_libraries/lib",
        "_rocm_sdk_libraries_gfx94X_dcgpu/lib",
        "_rocm_sdk_libraries_gfx9999/lib",
        "../dist-packages/_rocm_sdk_libraries/lib",
        "../../../lib64/python3.12/site-packages/_rocm_sdk_libraries/lib",
    ],
    "librocfft.so": ["_rocm_sdk_devel/lib"],
    "libomp.so": [f"{CORE}/llvm/lib", "other/lib"],
    "librocm-openblas.so.0": [f"{CORE}/host-math/lib"],
    "librocm_sysdeps_z.so.1": [f"{CORE}/rocm_sysdeps/lib"],
}
ANYWHERE = [place for places in KNOWN.values() for place in places] + ["torch/lib", "../.."]
LITTER = ["/tmp/pip-build-env-x/lib", "$ORIGIN/../_solib_k8", "/opt/rocm-6.1.0/lib", "$ORIGIN/none"]
LOADER = r"""
#include <dlfcn.h>
#include <stdio.h>
int main(int argc, char **argv)
{
    return dlopen(argv[argc - 1], RTLD_NOW) ? 0 : puts(dlerror()) > 0;
}
"""


@dataclass
class Binary:
    path: Path
    needed: list["Binary"] = field(default_factory=list)
    entries: list[str] = field(default_factory=list)
    rpath: bool = False

    def closure(self):
        return [found for library in self.needed for found in (library, *library.closure())]

    def link(self):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        command = ["ld", "-shared", "--no-as-needed", "-z", "noexecstack", "empty.o"]
        command += ["-soname", self.path.name, "-o", self.path]
        command += ["--disable-new-dtags" if self.rpath else "--enable-new-dtags"]
        command += ["-rpath", ":".join(self.entries)] if self.entries else []
        run(*command, *(library.path for library in self.needed))


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
    return done.stdout


def in_site(place):
    return Path(os.path.normpath(SITE / place))


def entry_to(user, library, absolute):
    directory = library.path.parent
    if absolute and SITE in directory.parents and random.random() < 0.2:
        return str(directory)
    origin = random.choice(["$ORIGIN", "$ORIGIN", "${ORIGIN}", "$ORIGIN/."])
    return f"{origin}/{os.path.relpath(directory, user.path.parent)}{random.choice(['', '', '/'])}"


def connect(user, libraries, absolute):
    """Lets user need some of libraries, and find those itself or by inheritance."""
    user.needed = random.sample(libraries, random.randint(0, min(3, len(libraries))))
    user.rpath = random.random() < 0.5
    if user.path.name.startswith("lib") and random.random() < 0.5:
        return
    reached = user.closure() if user.rpath else user.needed
    entries = {entry_to(user, library, absolute): None for library in reached}
    user.entries = [*entries, *random.sample(LITTER, random.randint(0, 2))]
    random.shuffle(user.entries)


def make_outside(may_inherit):
    places = {name: random.choice(KNOWN[name]) for name in random.sample(list(KNOWN), 3)}
    places |= {f"libnew{i}.so.1": random.choice(ANYWHERE) for i in range(random.randint(0, 2))}
    libraries = []
    for name in random.sample(list(places), len(places)):
        library = Binary(in_site(places[name]) / name)
        # ROCm's libraries take nothing from its devel wheel.
        others = [other for other in libraries if "_devel" not in str(other.path)]
        library.needed = random.sample(others, random.randint(0, min(1, len(others))))
        if not may_inherit or random.random() < 0.7:
            library.entries = [entry_to(library, other, False) for other in library.needed]
        libraries.append(library)
    return libraries


def make_own(outside, absolute):
    own = []
    for i in range(random.randint(0, 3)):
        own.append(Binary(SITE / random.choice(["demo.libs", "demo/lib"]) / f"libown{i}.so"))
        connect(own[-1], outside + own[:-1] * 2, absolute)
    libraries = outside + own * 2
    for i in range(2):
        own.append(
            Binary(SITE.joinpath(*["demo", "a", "b", "c"][: random.randint(0, 4)], f"e{i}.so"))
        )
        connect(own[-1], libraries, absolute)
    return own


def loading(binaries):
    results = [
        subprocess.run(["./load", b.path], capture_output=True, check=False) for b in binaries
    ]
    return {b.path: r.stdout if r.returncode else None for b, r in zip(binaries, results)}


def directories(binary, entries):
    origin = str(binary.path.parent)
    paths = (entry.replace("${ORIGIN}", origin).replace("$ORIGIN", origin) for entry in entries)
    return {os.path.normpath(path) for path in paths}


def check_reported(binary, dropped):
    dynamic = run("readelf", "-dW", binary.path).partition("path: [")[2].partition("]")[0]
    kept = directories(binary, dynamic.split(":"))
    lost = directories(binary, binary.entries) - kept - directories(binary, dropped)
    assert not lost, f"{binary.path} lost {lost}, and that is not reported"


def patch(own, options):
    # One file does not show what it inherits; only repair and pack see the files that load it.
    for binary in (binary for binary in own if binary.entries):
        place = [f"--for={binary.path.relative_to(SITE)}"] if "--for" in options else []
        report = json.loads(run("therock", "patch", "--json", *place, binary.path))
        check_reported(binary, report["files"][0]["dropped"])


def repair_or_pack(job, own, options):
    for binary in own:
        staged = "tree" / binary.path.relative_to(SITE)
        staged.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(binary.path, staged)
    given = [NAME]
    if job == "pack":
        given = ["tree", "--name=demo", "--wheel-version=1", "--python-version=3.12"]
        given += [f"--platform-tag=linux_{os.uname().machine}"]
    else:
        run(sys.executable, "-S", HERE / "make-wheel.py", NAME, "tree")
    report = json.loads(run("therock", "wheel", job, "--json", "-d", "out", *given, *options))
    zipfile.ZipFile(f"out/{NAME}").extractall(SITE)
    dropped = {SITE / file["member"]: file["entries"] for file in report["wheels"][0]["dropped"]}
    for binary in own:
        check_reported(binary, dropped.get(binary.path, []))
    run("therock", "wheel", "repair", "-d", "again", f"out/{NAME}", *options)
    assert Path("out", NAME).read_bytes() == Path("again", NAME).read_bytes(), "not settled"


def one_round(job):
    """Gives the number of binaries that loaded, and had to find a library for that."""
    choices = [[], [], ["--dtags=runpath"], ["--dtags=rpath"], ["--profile=rocm-multiarch"]]
    choices += [["--all"], ["--add={site}/extra"]] if job == "repair" else []
    options = random.choice([[], ["--for"]] if job == "patch" else choices)
    for directory in "env", "tree":
        shutil.rmtree(directory, ignore_errors=True)
    outside = make_outside("--dtags=runpath" not in options)
    own = make_own(outside, job != "patch" or bool(options))
    for binary in outside + own:
        binary.link()
    before = loading(own)
    try:
        if job == "patch":
            patch(own, options)
        else:
            repair_or_pack(job, own, options)
        for path, error in loading(own).items():
            assert before[path] or not error, f"{path} no longer loads: {error}"
    except AssertionError:
        print(options)
        for b in outside + own:
            print(b.path, [n.path.name for n in b.needed], "RPATH" * b.rpath, b.entries)
        raise
    return sum(bool(binary.needed) and not before[binary.path] for binary in own)


def main(job, first, count):
    Path("load.c").write_text(LOADER)
    Path("empty.c").write_text("int empty;\n")
    run("cc", "load.c", "-o", "load", "-ldl")
    run("cc", "-c", "-fPIC", "empty.c")
    loaded = 0
    for seed in range(int(first), int(first) + int(count)):
        print("seed", seed)
        random.seed(seed)
        loaded += one_round(job)
    print(loaded, "binaries found their libraries before and after")
    assert loaded >= int(count), "too few binaries loaded for the test to mean anything"


main(*sys.argv[1:])
