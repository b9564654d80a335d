// The emitted MSL includes this; metal_stdlib has all that it needs.
