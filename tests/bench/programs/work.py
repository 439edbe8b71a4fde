"""Parses, serialises, compresses and sorts, for the seconds given."""

import json
import re
import sys
import time
import zlib

end = time.process_time() + float(sys.argv[1])
while time.process_time() < end:
    rows = [{"id": i, "name": f"item {i * 7919 % 1000}", "tags": list(range(i % 9))} for i in range(2000)]
    text = json.dumps(rows)
    zlib.compress(text.encode())
    sorted(re.findall(r"item \d+", text))
    sum(len(row["tags"]) for row in json.loads(text))
