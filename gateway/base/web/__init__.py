"""What both listeners need from HTTP: bounded reading, strict JSON, admission and problem replies."""
