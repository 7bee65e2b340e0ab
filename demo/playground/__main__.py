import contextlib
import signal
import sys
import webbrowser

from demo import show
from demo.playground import function, shop
from harness import ui


def run() -> None:
    show.step("Filling four dead-letter queues on a fake of SQS and S3, and sweeping them")
    with shop.start() as started, shop.busy(started), ui.start(started.environment) as page:
        show.invitation(started.environment)
        show.step(f"Open {page.link}")
        if sys.stdout.isatty():
            webbrowser.open(page.link)
        show.note("Orders in Swiss francs keep failing, so a redrive stops at its first letter.")
        show.note("Press Enter to fix the consumer, and redrive again.")
        for _ in sys.stdin:
            function.set_knows_francs(not function.knows_francs())
            state = "fixed" if function.knows_francs() else "broken again"
            show.step(f"The consumer is {state}. Enter changes that.")
        signal.pause()


for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    signal.signal(ending, signal.default_int_handler)
with contextlib.suppress(KeyboardInterrupt):
    run()
show.step("Stopped, and cleaned up")
