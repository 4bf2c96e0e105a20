"""`python -m deerflow_nb`, for when the command is not on the PATH."""

import sys

from deerflow_nb.cli.main import main

sys.exit(main())
