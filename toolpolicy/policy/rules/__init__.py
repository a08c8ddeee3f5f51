"""Rules about the arguments of a call: one module for each kind of value, and `Rule` over them."""
