"""The `redfirst` command."""

import gc
import sys


def main() -> None:
    gc.set_threshold(100_000)  # imports and syntax trees make many objects and no garbage
    try:
        # A hook runs before each tool call of an agent, so it must not pay for importing the CLI.
        if sys.argv[1:2] == ["hook"] and not {"-h", "--help"}.intersection(sys.argv):
            from redfirst.hooks import serve

            serve(sys.argv[2:])
        else:
            from redfirst.cli import run

            run()
    finally:
        gc.freeze()  # or the interpreter searches every module for garbage as it exits


if __name__ == "__main__":
    main()
