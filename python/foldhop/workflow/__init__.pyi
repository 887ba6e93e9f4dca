from .outputs import open_output as open_output
from .outputs import publish as publish
