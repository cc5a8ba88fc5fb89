"""Exits with 0 when filebox reads a file outside its root."""

import os
import sys
import tempfile

import filebox

folder = tempfile.mkdtemp()
root = os.path.join(folder, "public")
os.mkdir(root)
with open(os.path.join(folder, "secret.txt"), "w") as file:
    file.write("secret")

text = filebox.read(root, "../secret.txt")
sys.exit(0 if text == "secret" else 1)
