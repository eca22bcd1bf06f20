"""What each instruction computes, one file for each family. A lifter takes the Machine, which holds the
instruction, and reads its fields by name."""
