import sys

from ratchet._ci import comment, gate, link

sys.exit({"link": link.main, "gate": gate.main, "comment": comment.main}[sys.argv[1]]())
