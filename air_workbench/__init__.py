"""The commands air-compare, air-bisect and air-reduce; see docs/workbench.md.

They drive air-opt and air-run, and need no part of the air_opt package. So they take plugins, and
work in any build.
"""
