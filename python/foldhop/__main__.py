"""``python -m foldhop`` is the ``foldhop`` command."""

from foldhop.cli import main

if __name__ == "__main__":
    main(prog_name="foldhop")
