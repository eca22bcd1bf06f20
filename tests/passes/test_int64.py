import random
from dataclasses import replace

import pytest
from passes.operations import ROWS, Case, check, integer

from shaderlift.ir import cfg
from shaderlift.ir import opcodes as op
from shaderlift.ir.surgery import DoWhile
from shaderlift.ir.types import BOOL, F64, U32, U64
from shaderlift.runtime import open_device


@pytest.fixture(scope="module")
def device():
    with open_device() as opened:
        yield opened


def check_split(device, cases):
    """A row is two numbers and a shift amount."""
    rng = random.Random(64)
    rows = [[integer(rng, 64), integer(rng, 64), row % 64] for row in range(ROWS)]
    check(device, replace(device.profile, int64=False), [U64, U64, U32], rows, cases)


def test_every_operation(device):
    plain = (op.IADD, op.ISUB, op.INEG, op.IABS, op.IMUL, op.AND, op.OR, op.XOR, op.NOT)
    cases = [Case(opcode, U64) for opcode in (*plain, op.UMIN, op.UMAX, op.SMIN, op.SMAX)]
    cases += [Case(opcode, U64, operands=(0, 2)) for opcode in (op.SHL, op.SHR, op.SAR)]
    cases += [Case(opcode, BOOL) for opcode in (op.IEQ, op.INE, op.ULT, op.ULE, op.SLT, op.SLE)]
    check_split(device, [*cases, Case(op.BITCAST, F64), Case(op.HIGH, U32)])


class Recurrence(Case):
    """Two phis that feed each other, one of which starts as a constant."""

    def build(self, ir, row):
        loop = DoWhile(ir)
        x, y, trip = loop.carried(row[0]), loop.carried(ir.integer(U64, -2)), loop.carried(ir.u32(0))
        loop.carry(x, y)
        loop.carry(y, ir.iadd(x, ir.select(ir.any_bits(trip, 1), y, row[1])))
        loop.carry(trip, ir.iadd(trip, ir.u32(1)))
        loop.end(ir.ult(trip, row[2]))
        cfg.normalise(ir.fn)
        return x

    def expected(self, row, column_types):
        x, y = row[0], -2
        for trip in range(row[2]):
            x, y = y, x + (y if trip & 1 else row[1])
        return x % (1 << 64)


def test_loop(device):
    check_split(device, [Recurrence(op.PHI, U64)])
