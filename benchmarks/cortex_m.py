"""Building C for a Cortex-M, and counting what it does in Unicorn, an emulator."""

import struct
import subprocess
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import unicorn
from unicorn import arm_const

CPUS = {
    "M0": ["-mcpu=cortex-m0"],
    "M4F": ["-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"],
}
BUILD = ["-Os", "-mthumb", "-ffunction-sections", "-fdata-sections", "-nostartfiles"]
LINK = ["-Wl,--gc-sections,--entry=once", "--specs=nano.specs", "--specs=nosys.specs", "-lm"]

MEMORY = 16 << 20
RETURN, RESULTS, STACK_TOP = MEMORY - 0x1000, MEMORY - 0x20000, MEMORY - 0x20000
UNTOUCHED = b"\xa5" * (2 << 20)


class Measured(NamedTuple):
    instructions: int
    flash: int
    ram: int
    """The bytes of static variables."""
    stack: int
    status: int
    results: bytes


def measure(cpu: str, sources: Sequence[Path], *options: str) -> Measured:
    """Run `uint32_t once(void *results)`. The size of a constant called `row` is left out."""
    with tempfile.TemporaryDirectory() as folder:
        program, image = Path(folder, "program"), Path(folder, "image")
        _tool("gcc", *CPUS[cpu], *BUILD, *options, *sources, *LINK, "-o", program)
        _tool("objcopy", "-O", "binary", program, image)
        code, data, zeroed = map(int, _tool("size", program).splitlines()[1].split()[:3])
        listing = [it.split() for it in _tool("nm", "-S", program).splitlines()]
        symbols = {it[3]: (int(it[0], 16), int(it[1], 16)) for it in listing if len(it) == 4}
        machine = _machine(image.read_bytes())
    blocks = Counter[tuple[int, int]]()

    def enter(_: object, address: int, size: int, __: object) -> None:
        blocks[address, size] += 1

    machine.hook_add(unicorn.UC_HOOK_BLOCK, enter)
    machine.emu_start(symbols["once"][0] | 1, RETURN)
    stack = machine.mem_read(STACK_TOP - len(UNTOUCHED), len(UNTOUCHED))
    return Measured(
        instructions=sum(times * _length(machine.mem_read(*it)) for it, times in blocks.items()),
        flash=code + data - symbols.get("row", (0, 0))[1],
        ram=data + zeroed,
        stack=len(stack.lstrip(UNTOUCHED[:1])),
        status=machine.reg_read(arm_const.UC_ARM_REG_R0),
        results=bytes(machine.mem_read(RESULTS, RETURN - RESULTS)),
    )


def _tool(name: str, *arguments: object) -> str:
    return subprocess.check_output([f"arm-none-eabi-{name}", *map(str, arguments)], text=True)


def _machine(image: bytes) -> unicorn.Uc:
    """The linker's default script starts an image at 0x8000."""
    machine = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
    machine.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M4)
    machine.mem_map(0, MEMORY)
    machine.mem_write(0x8000, image)
    machine.mem_write(STACK_TOP - len(UNTOUCHED), UNTOUCHED)
    machine.reg_write(arm_const.UC_ARM_REG_SP, STACK_TOP)
    machine.reg_write(arm_const.UC_ARM_REG_LR, RETURN | 1)
    machine.reg_write(arm_const.UC_ARM_REG_R0, RESULTS)
    return machine


def _length(code: bytes) -> int:
    """Count the instructions in some Thumb code. One that starts at 0xE800 or above is 32 bits."""
    halves, count = iter(struct.unpack(f"<{len(code) // 2}H", code)), 0
    for half in halves:
        count += 1
        if half >= 0xE800:
            next(halves)
    return count
