"""Pythons for other machines, unpacked into a folder from Debian's packages and from npm.

This needs a Debian host whose package lists are fetched, and Node.js. It installs nothing.
"""

import shutil
import subprocess
from pathlib import Path

PYODIDE = "314.0.8"
EMULATED = {
    "aarch64": ("trixie", "arm64"),
    "riscv64": ("trixie", "riscv64"),
    "s390x": ("bookworm", "s390x"),
    "i386": ("trixie", "i386"),
    "arm": ("trixie", "armhf"),
}
"""For each of QEMU's CPUs, the Debian release and architecture to take its Python from."""


def commands(cache):
    """The command that starts each interpreter."""
    host = output("dpkg", "--print-architecture")
    qemu = debian(cache, "trixie", host, "qemu-user") / "usr/bin"
    for cpu, source in EMULATED.items():
        root = debian(cache, *source, "python3")
        # Otherwise the host's own libraries for that CPU, if it has any, would come first.
        libraries = f"LD_LIBRARY_PATH={next(root.glob('usr/lib/*-linux-*'))}"
        yield [qemu / f"qemu-{cpu}", "-L", root, "-E", libraries, root / "usr/bin/python3"]
    root = debian(cache, "trixie", host, "pypy3")
    loader = next(root.glob("usr/lib/*/ld-linux-*"))
    yield [loader, "--library-path", f"{loader.parent}:{root}/usr/lib", root / "usr/bin/pypy3"]
    output("npm", "install", "--prefix", cache / "wasm", f"pyodide@{PYODIDE}")
    yield ["node", shutil.copy(Path(__file__).with_name("wasm.mjs"), cache / "wasm")]


def output(*command):
    return subprocess.check_output(list(map(str, command)), text=True).strip()


def debian(cache, release, architecture, package, *others):
    """A folder with the packages and all that they depend on."""
    root, work = cache / f"{package}-{release}-{architecture}", cache / "apt"
    if not root.exists():
        shutil.rmtree(work, ignore_errors=True)
        apt = private_apt(work, release, architecture)
        output(*apt, "update")
        output(*apt, "--download-only", "--no-install-recommends", "install", package, *others)
        for archive in work.glob("archives/*.deb"):
            output("dpkg-deb", "--extract", archive, work / "root")
        if not (work / "root/lib").exists():
            (work / "root/lib").symlink_to("usr/lib")
        (work / "root").rename(root)
    return root


def private_apt(work, release, architecture):
    """An apt that sees the host's mirror and keys, and believes that nothing is installed."""
    mirror = output("apt-get", "indextargets", "--format=$(REPO_URI)", "Label: Debian").split()[0]
    keys = "/usr/share/keyrings/debian-archive-keyring.gpg"
    for folder in ("lists/partial", "archives/partial", "empty"):
        (work / folder).mkdir(parents=True)
    (work / "status").touch()
    (work / "list").write_text(f"deb [signed-by={keys}] {mirror} {release} main\n")
    settings = {
        "APT::Architecture": architecture,
        "APT::Architectures": architecture,
        "Dir::Cache": work,
        "Dir::State": work,
        "Dir::State::status": work / "status",
        "Dir::Etc::SourceList": work / "list",
        "Dir::Etc::SourceParts": work / "empty",
    }
    return ["apt-get", "-qq", *(f"-o{key}={setting}" for key, setting in settings.items())]
