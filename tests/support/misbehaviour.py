"""Write a user's problem whose function does what a test says, for a gene `x` of 0 to 99."""

import textwrap
from pathlib import Path

_HEAD = """
import ctypes, faulthandler, functools, multiprocessing, os, subprocess, sys, threading, time
import evod

def hold_the_gil(seconds):
    ctypes.PyDLL(None).sleep(seconds)

# A time-out's clock is kept back until `hang`, so that no call is late because the machine is.
def keep_back(*arguments, start=faulthandler.dump_traceback_later, **options):
    sys.start_the_clock = functools.partial(start, *arguments, **options)

if multiprocessing.parent_process():
    faulthandler.dump_traceback_later = keep_back

def hang():
    sys.start_the_clock()
    hold_the_gil(3600)

def function(genome, seed):
    x = genome["x"]
"""
_TAIL = """
problem = evod.Problem(function, evod.Space(x=evod.Integer(0, 99)), "maximize")
"""


def write(body, file="mine.py"):
    Path(file).write_text(_HEAD + textwrap.indent(textwrap.dedent(body), "    ") + _TAIL)
