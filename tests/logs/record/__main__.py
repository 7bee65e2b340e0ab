"""Usage: python -m record TOOLS [STYLE ...]"""

import sys
from pathlib import Path

from .modelled_containers import containers
from .modelled_functions import functions
from .recorded import recipes
from .recording import record

tools, *only = sys.argv[1:]
for style, start in recipes(Path(tools).resolve()):
    if not only or style.name in only:
        consumer = start()
        try:
            record(style, consumer)
        finally:
            consumer.output.stop()
for style, model in [*functions(), *containers()]:
    if not only or style.name in only:
        record(style, model)
