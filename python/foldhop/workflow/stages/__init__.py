"""The parts of ``foldhop run``. Each module declares its stages, and may `show` their results."""
