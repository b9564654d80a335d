import sys

from harness import tools

# AIR_PYTHON=ON builds the package here. An installed one is tested if this is absent.
sys.path.insert(0, str(tools.BUILD / "python"))
