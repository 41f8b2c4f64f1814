"""Programs built for a Cortex-M0+ and an Arduino Uno, and run in emulators of them."""

import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import arm_const

SMALL = ["-Os", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"]
M0 = ["arm-none-eabi-gcc", "-mcpu=cortex-m0plus", "-mthumb", *SMALL]
M0 += ["--specs=nano.specs", "--specs=nosys.specs"]
UNO = ["avr-gcc", "-mmcu=atmega328p", "-std=gnu99", *SMALL]


def needs(*programs):
    lacking = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(lacking), reason=f"not installed: {', '.join(lacking)}")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(compiler, source, path, *flags):
    """Returns the program's path. The source's includes are looked for beside it."""
    path = Path(path)
    path.with_suffix(".c").write_text(source, "utf-8")
    run(*compiler, path.with_suffix(".c"), "-o", path.with_suffix(".elf"), *flags, "-lm")
    return path.with_suffix(".elf")


class Size(NamedTuple):
    flash: int
    ram: int
    """Static data, without the stack."""


def size(program):
    with program.open("rb") as file:
        held = [s.header for s in ELFFile(file).iter_sections() if s["sh_flags"] & 2]
    return Size(
        flash=sum(s.sh_size for s in held if s.sh_type != "SHT_NOBITS"),
        ram=sum(s.sh_size for s in held if s.sh_flags & 1),
    )


def caller(header, call, kind="int16_t"):
    """A program whose function `answer` is `call`, an expression of its argument `row`."""
    return f"""#include <stdint.h>
        {f'#include "{header}"' if header else ""}
        __attribute__((noinline)) int32_t answer(const {kind} *row) {{ (void)row; return {call}; }}
        const {kind} *volatile given;
        int main(void) {{ return (int)answer(given); }}
    """


_empty_sizes = {}


def linked_size(compiler, program):
    """Of a program from `caller`, less one whose `answer` only reads its argument."""
    if compiler[0] not in _empty_sizes:
        empty = build(compiler, caller(None, "*row"), program.with_name("empty_program"))
        _empty_sizes[compiler[0]] = size(empty)
    return Size(*map(int, np.subtract(size(program), _empty_sizes[compiler[0]])))


class CortexM0:
    """Calls `answer` in a program from `caller`, and notes the most that a call has used."""

    ROW, TOP, STOP = 0x2000_0000, 0x2001_0000, 0x100

    def __init__(self, program, counts=False):
        self.instructions, self.stack = [], 0
        self.chip = chip = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
        chip.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M0)
        chip.mem_map(0, 1 << 24)
        chip.mem_map(self.ROW, self.TOP - self.ROW)
        with program.open("rb") as file:
            elf = ELFFile(file)
            for segment in elf.iter_segments("PT_LOAD"):
                chip.mem_write(segment["p_vaddr"], segment.data())
            [symbol] = elf.get_section_by_name(".symtab").get_symbol_by_name("answer")
        self.start = symbol["st_value"]
        if counts:
            chip.hook_add(unicorn.UC_HOOK_CODE, self._count)

    def _count(self, chip, *_):
        self.instructions[-1] += 1
        self.stack = max(self.stack, self.TOP - chip.reg_read(arm_const.UC_ARM_REG_SP))

    def answer(self, row):
        self.instructions.append(0)
        self.chip.mem_write(self.ROW, row.tobytes())
        self.chip.reg_write(arm_const.UC_ARM_REG_R0, self.ROW)
        self.chip.reg_write(arm_const.UC_ARM_REG_SP, self.TOP)
        self.chip.reg_write(arm_const.UC_ARM_REG_LR, self.STOP | 1)
        self.chip.emu_start(self.start, self.STOP)
        return int(np.uint32(self.chip.reg_read(arm_const.UC_ARM_REG_R0)).view(np.int32))


def serial_lines(program):
    """What a program for the Uno prints. It must end by sleeping with interrupts off."""
    command = ["simavr", "-m", "atmega328p", "-f", "16000000", program]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    return re.findall(r"\x1b\[32m(.*?)\.*\n", done.stdout + done.stderr)


def on_uno(header, call, rows, folder, kind="int16_t"):
    """The answers for `rows`, and the most bytes of stack that one took."""
    cells = ", ".join(map(str, rows.ravel().tolist())).replace("nan", "NAN") or "0"
    width = rows.shape[1]
    source = (
        caller(header, call, kind).rpartition("int main")[0]
        + f"""
        #include <avr/io.h>
        #include <avr/pgmspace.h>
        #include <avr/sleep.h>
        #include <math.h>
        #include <stdlib.h>
        static const {kind} cells[] PROGMEM = {{{cells}}};
        static {kind} buffer[{width} + 1];
        extern uint8_t __heap_start;
        static void put(char c) {{ loop_until_bit_is_set(UCSR0A, UDRE0); UDR0 = c; }}
        static void say(int32_t number) {{
            static char text[12];
            for (char *c = ltoa(number, text, 10); *c; c++) put(*c);
            put('\\n');
        }}
        int main(void) {{
            volatile uint8_t *free = &__heap_start, *const top = (uint8_t *)SP;
            static int32_t answers[{len(rows)}];
            while (free <= top) *free++ = 0xa5;
            given = buffer;
            for (int n = 0; n < {len(rows)}; n++) {{
                memcpy_P(buffer, cells + n * {width}, {width} * sizeof *cells);
                answers[n] = answer(given);
            }}
            for (free = &__heap_start; *free == 0xa5;) free++;
            UCSR0B = _BV(TXEN0);
            for (int n = 0; n < {len(rows)}; n++) say(answers[n]);
            say(top + 1 - free);
            sleep_mode();
        }}
    """
    )
    *answers, stack = map(int, serial_lines(build(UNO, source, folder / "on_uno")))
    return answers, stack
