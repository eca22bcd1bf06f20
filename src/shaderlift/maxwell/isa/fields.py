"""The names by which an instruction's fields are read, whichever bits hold them.

A comment that lists spellings gives the field's values, from 0.
"""

from typing import Final

# Not names, but values that many fields share.
RZ: Final = 255  # the register that reads as zero
PT: Final = 7  # the predicate that is true
ALWAYS: Final = 15  # the CONDITION that always holds

UNNAMED: Final = 0  # bits that matter only to the text
GUARD: Final = 1  # PT in instructions that cannot be predicated
GUARD_NOT: Final = 2

# Constant and immediate operands
IMMEDIATE: Final = 3  # operand B as the 32 unsigned bits that the ALU sees; a double's high word
IMMEDIATE_C: Final = 4  # SHFL's clamp and segment mask
BANK: Final = 5
BANK_OFFSET: Final = 6  # in bytes, unsigned
OFFSET: Final = 7  # in bytes, signed: added to RA
ADDRESS: Final = 8  # in bytes, unsigned: the whole address where RA is RZ or absent
TARGET: Final = 9  # in bytes, signed, from the next word

# Registers and predicates
RD: Final = 10  # also the data of a store or a reduction
RD2: Final = 11  # TEXS, TLDS, TLD4S: where the third and fourth results go
RA: Final = 12
RB: Final = 13
RC: Final = 14
PD: Final = 15
PD2: Final = 16  # combines the negated comparison
PA: Final = 17  # the predicate that selects, votes or is combined by BOOL_OP
PA_NOT: Final = 18
PB: Final = 19  # PSET, PSETP: (PB LOGIC_OP PC) BOOL_OP PA
PB_NOT: Final = 20
PC: Final = 21
PC_NOT: Final = 22

# Modifiers of operands. An instruction with one source calls it B, except MUFU and R2P.
NEG_A: Final = 23
NEG_B: Final = 24
NEG_C: Final = 25
ABS_A: Final = 26
ABS_B: Final = 27
NOT_A: Final = 28
NOT_B: Final = 29
SIGNED_A: Final = 30  # with one sign for the whole instruction, SIGNED_A and SIGNED_B both read it
SIGNED_B: Final = 31
SIGNED_D: Final = 32
HIGH_A: Final = 33  # the upper 16 bits
HIGH_B: Final = 34
BYTE: Final = 35  # which byte a conversion, P2R or R2P starts at
HALF_A: Final = 36  # IADD3: whole, H0, H1
HALF_B: Final = 37
HALF_C: Final = 38
SWIZZLE_A: Final = 39  # half floats: H1_H0, F32, H0_H0, H1_H1; VABSDIFF4: a choice of bytes
SWIZZLE_B: Final = 40
SWIZZLE_C: Final = 41
FORMAT_A: Final = 42  # video: B0, B1, B2, B3, H0, H1, 32 bits; IMADSP: 32, 24, 16H0, 16H1
FORMAT_B: Final = 43
FORMAT_C: Final = 44

# Arithmetic
CC: Final = 45  # writes the condition code
X: Final = 46  # reads the carry
X_MODE: Final = 47  # IMNMX: none, XLO, XMED, XHI; SHR and SHF: none, HI, X, XHI
SAT: Final = 48
FTZ: Final = 49
FMZ: Final = 50  # flushes as well, although FTZ then reads 0
ROUND: Final = 51  # RN or ROUND, RM or FLOOR, RP or CEIL, RZ or TRUNC
INTEGRAL: Final = 52  # F2F between equal sizes rounds to an integer
SCALE: Final = 53  # FMUL: none, D2, D4, D8, M8, M4, M2; VMAD: none, SHR_7, SHR_15
PLUS_ONE: Final = 54  # .PO, with which nothing is negated
HIGH: Final = 55  # .HI
SHIFT: Final = 56  # a count; IADD3: none, RS, LS
RIGHT: Final = 57  # SHF.R
WRAP: Final = 58  # .W: the count is taken modulo the width
REVERSE: Final = 59  # .BREV
SHIFT_AMOUNT: Final = 60  # FLO.SH
SHIFT_TYPE: Final = 61  # SHF: 32 bits, reserved, U64, S64
PRODUCT_SHIFT: Final = 62  # XMAD.PSL
MERGE: Final = 63  # XMAD.MRG; half floats: both, F32, MRG_H0, MRG_H1
SIZE_D: Final = 64  # conversions: 8, 16, 32, 64 bits
SIZE_B: Final = 65
MAXIMUM: Final = 66  # VMNMX.MX
SECOND_OP: Final = 67  # video: MRG_16H, MRG_16L, MRG_8B0, MRG_8B2, ACC, MIN, MAX, none
MODE: Final = 68  # an instruction's own choice, in the order of the spellings in its row
MASK: Final = 69  # components, lanes or bytes, one bit each; FSWZADD: two bits for each lane

# Logic and comparison
COMPARE: Final = 70  # F LT EQ LE GT NE GE NUM NAN LTU EQU LEU GTU NEU GEU T; integers end at 7, always true
CONDITION: Final = 71  # a test of the condition code: COMPARE's values, then OFF LO SFF LS HI SFT HS OFT ...
BOOL_OP: Final = 72  # AND, OR, XOR
LOGIC_OP: Final = 73  # AND, OR, XOR, PASS_B
LUT: Final = 74
PD_TEST: Final = 75  # what LOP and LOP3 write to PD: false, true, result is zero, result is not zero
BOOL_FLOAT: Final = 76  # .BF: true is 1.0
BOTH_HALVES: Final = 77  # .H_AND
USES_CC: Final = 78  # P2R and R2P move the condition code, not the predicates

# Memory
SIZE: Final = 79  # U8, S8, U16, S16, 32, 64, 128, U.128
WIDE: Final = 80  # .E: the address is a pair of registers
CACHE: Final = 81
UNIFORM: Final = 82  # .U
ATOMIC_OP: Final = 83  # ADD MIN MAX INC DEC AND OR XOR EXCH reserved SAFEADD CAST CAST.SPIN CAS
ATOMIC_TYPE: Final = 84  # U32, S32, U64, F32, F16x2, S64, SD32, SD64

# Attributes
WORDS: Final = 85  # how many, from 1 to 4
OUTPUT: Final = 86  # .O
PATCH: Final = 87  # .P
PHYSICAL: Final = 88  # .PHYS and IPA.IDX: RA is the whole address
SKEW: Final = 89
SAMPLE: Final = 90  # IPA: default, CENTROID, OFFSET
EMIT: Final = 91
CUT: Final = 92

# Textures and surfaces
SLOT: Final = 93  # the handle's index, in words, in the texture bank
BINDLESS: Final = 94  # the handle is in a register
DIMENSION: Final = 95  # textures: 1D, 2D, 3D, CUBE; surfaces: 1D, 1D_BUFFER, 1D_ARRAY, 2D, 2D_ARRAY, 3D
ARRAY: Final = 96
LOD: Final = 97  # implicit, LZ, LB, LL, reserved, reserved, LBA, LLA
LOD_CLAMP: Final = 98  # .LC
DEPTH_COMPARE: Final = 99  # .DC
AOFFI: Final = 100  # one texel offset
PTP: Final = 101  # four texel offsets
MULTISAMPLE: Final = 102
CLAMP: Final = 103  # TLD.CL; surfaces: IGN, NEAR, TRAP
NDV: Final = 104
NODEP: Final = 105
COMPONENT: Final = 106  # what TLD4 and TLD4S gather: R, G, B, A
CHANNELS: Final = 107  # TEXS, TLDS. RD2 is RZ: R G B A RG RA GA BA; otherwise: RGB RGA RBA GBA RGBA
F16: Final = 108
RAW: Final = 109  # .D: bytes of a given SIZE, not formatted texels
BYTE_ADDRESS: Final = 110  # .BA

# Control
SYSTEM_REGISTER: Final = 111
BARRIER: Final = 112  # its number, where RA does not hold it
REDUCTION: Final = 113  # BAR.RED: POPC, AND, OR
VTG: Final = 114  # VOTE.VTG
LIMIT: Final = 115  # .LMT
INCREMENT: Final = 116  # a call without .NOINC
KEEP_REFCOUNT: Final = 117

COUNT: Final = 118
