"""`python -m metabin_rs` is the `metabin-rs` command."""

import sys

from .cli import main

sys.exit(main())
