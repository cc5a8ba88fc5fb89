#!/bin/sh
# Prints the secret when filebox reads a file outside its root.
folder=$(mktemp -d)
mkdir "$folder/public"
echo "the secret" >"$folder/secret.txt"
python -c 'import sys, filebox; print(filebox.read(*sys.argv[1:]))' "$folder/public" ../secret.txt
