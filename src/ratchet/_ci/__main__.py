import sys

from ratchet._ci import comment, gate

sys.exit({"gate": gate.main, "comment": comment.main}[sys.argv[1]]())
