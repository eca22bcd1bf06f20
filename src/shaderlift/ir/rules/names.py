"""The variables of patterns: a, b, c and p stand for any value, and J, K and L for constants."""

from shaderlift.ir.patterns import Variable

a, b, c, p = (Variable(number) for number in range(4))
J, K, L = (Variable(number, constant=True) for number in range(4, 7))
