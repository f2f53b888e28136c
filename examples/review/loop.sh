#!/bin/sh
# The review loop on the penguins. Usage: sh examples/review/loop.sh FOLDER
set -eu
penguins="$(cd "$(dirname "$0")/.." && pwd)/penguins.csv"
mkdir -p "${1:?name a folder to work in}"
cd "$1"
step() { printf '\n== %s\n' "$1"; }

step "1. Train"
id3gen train "$penguins" -t species --method id3 --max-depth 2 -o trained.yaml

step "2. Audit"
id3gen audit trained.yaml "$penguins"

step "3. Edit one rule: R1 now takes bills up to 44.5 mm"
sed 's/{at_most: 43.35}/{at_most: 44.5}  # raised in review/' trained.yaml > edited.yaml
id3gen explain edited.yaml flipper_length_mm=195 bill_length_mm=44

step "4. Diff: it exits with 1, because some answers change"
id3gen diff trained.yaml edited.yaml --data "$penguins" || [ $? -eq 1 ]

step "5. Refresh the statistics, and write the page to sign off"
id3gen audit edited.yaml "$penguins" --update > /dev/null
id3gen audit edited.yaml "$penguins" --min-accuracy 95% --html review.html > /dev/null

step "6. Compile"
id3gen compile edited.yaml -o predictor.py
id3gen compile edited.yaml -o predictor.sql

step "7. Verify"
id3gen verify edited.yaml predictor.py --data "$penguins"
id3gen verify edited.yaml predictor.sql --data "$penguins"
