"""compare_pystencils.py MILLRACE [EDGE] is short for compare_peers.py --only stencil."""

import sys

from compare_peers import main

if __name__ == "__main__":
    main([*sys.argv[1:2], "--only", "stencil", *(f"--edge={edge}" for edge in sys.argv[2:])])
