import sys

from id3gen.cli import main

sys.exit(main())
