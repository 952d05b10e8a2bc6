"""Exported C, cross-compiled by Debian's compilers and run by QEMU, against Python's hash."""

import os
import platform
import sys
import tempfile
from pathlib import Path

from tests.harness import compiling
from tests.platforms.interpreters import debian, output

TARGETS = {
    "aarch64": ("aarch64-linux-gnu", "arm64"),
    "riscv64": ("riscv64-linux-gnu", "riscv64"),
    "s390x": ("s390x-linux-gnu", "s390x"),
    "arm": ("arm-linux-gnueabihf", "armhf"),
}
"""For each of QEMU's CPUs, GCC's name for it and Debian's."""


def toolchains(cache):
    """The compilers are of the host's release, so that they run on its C library."""
    host = output("dpkg", "--print-architecture")
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    qemu = debian(cache, "trixie", host, "qemu-user") / "usr/bin"
    for cpu, (triple, architecture) in TARGETS.items():
        if architecture == host:
            yield cpu, ["gcc"], [], None
            continue
        root = debian(cache, release, host, f"gcc-{triple}", f"libc6-dev-{architecture}-cross")
        libraries = os.pathsep.join(map(str, root.glob("usr/lib/*-linux-gnu")))
        compiler = [root / f"usr/bin/{triple}-gcc", f"--sysroot={root}", "-static"]
        yield cpu, compiler, [qemu / f"qemu-{cpu}"], os.environ | {"LD_LIBRARY_PATH": libraries}


def main(cache):
    """Whether every program printed Python's hash."""
    print("| Target | GCC | Programs with Python's hash |\n|---|---|--:|")
    identical = True
    with tempfile.TemporaryDirectory() as scratch:
        hashes = {}
        for name in compiling.CASES:
            (folder := Path(scratch, name)).mkdir()
            hashes[folder] = compiling.export(name, folder).sha256
        for cpu, compiler, runner, environment in toolchains(cache):
            agreed = []
            for folder, sha256 in hashes.items():
                for level in ("-O0", "-O3"):
                    build = [*compiler, level], folder.glob("c/*.c"), folder / cpu, runner
                    done = compiling.build_and_run(*build, env=environment)
                    agreed.append(compiling.passed_with(done) == sha256)
                    if not agreed[-1]:
                        print(cpu, folder.name, level, done, file=sys.stderr)
            version = output(compiler[0], "-dumpfullversion")
            print(f"| {cpu} | {version} | {sum(agreed)} of {len(agreed)} |", flush=True)
            identical = identical and all(agreed)
    return identical
