"""air-compare, with a variant for each buffer strategy, with fusion and guards on and off.

    scripts/bench compare lib.metallib --entry=NAME --plot=out.png [air-run's dispatch flags]

Without a dispatch, one is guessed from the reflection. Set AIR_TEST_DEVICE=native for a GPU.
"""

import itertools
import os
import sys

from air_workbench import compare
from harness import tools

#: The options of --lower-air for each.
GUARDS = {
    "none": "guard-division=false",
    "division": "guard-division=true",
    "division and bounds": "guard-bounds=true",
}


def main() -> int:
    tools.select_driver()
    os.environ["PATH"] = os.pathsep.join([str(tools.AIR_OPT.parent), *os.get_exec_path()])
    variants = []
    for strategy, fuses, guards in itertools.product(tools.STRATEGIES, (False, True), GUARDS):
        name = f"{strategy}, fusion {'on' if fuses else 'off'}, guards: {guards}"
        lowering = f"buffers={strategy} {GUARDS[guards]} fuse-wide-stores={str(fuses).lower()}"
        variants.append(f"--variant={name}=--lower-air='{lowering}'{' --fuse-wide-loads' * fuses}")
    return compare.main([*variants, "--plot=strategies.png", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
