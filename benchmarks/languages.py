"""Generated JavaScript and Java beside m2cgen's, from a raw row: python -m benchmarks.languages

Both run one scikit-learn tree of 440 leaves. m2cgen gets the tightest encoding that we could write.
"""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import m2cgen
import numpy as np

from benchmarks.measuring import COLUMNS, describe_machine, heading, row
from benchmarks.scoring import TABLES, _fitted, _is_text, imported
from benchmarks.workloads import as_frame, planted

# Each takes turns over the same rows, and prints both least times in nanoseconds a row.
_JAVASCRIPT = """
import { readFileSync } from "node:fs";
import { predict } from "./ours.mjs";
SCORE
const rows = JSON.parse(readFileSync("rows.json", "utf8"));
SLOTS
function theirs(row) {
  ENCODE
  const shares = score(input);
  return shares[1] > shares[0] ? "yes" : "no";
}
if (rows.some((row) => predict(row) !== theirs(row))) throw new Error("they disagree");
const works = [
  () => { let n = 0; for (const row of rows) n += predict(row) === "yes"; return n; },
  () => { let n = 0; for (const row of rows) n += theirs(row) === "yes"; return n; },
];
const least = [Infinity, Infinity];
for (let turn = 0; turn < 3000; turn++) {
  const start = performance.now();
  globalThis.kept = works[turn % 2]();
  least[turn % 2] = Math.min(least[turn % 2], (performance.now() - start) * 1e6 / rows.length);
}
console.log(...least);
"""
_JAVA = """
import java.nio.file.*;
import java.util.*;
public class Race {
  SLOTS
  static int kept;
  static String theirs(Map<String, Object> row) {
    ENCODE
    double[] shares = Model.score(input);
    return shares[1] > shares[0] ? "yes" : "no";
  }
  static void run(List<Map<String, Object>> rows, boolean ours) {
    for (var row : rows) kept += (ours ? Ours.predict(row) : theirs(row)).length();
  }
  public static void main(String[] arguments) throws Exception {
    var rows = new ArrayList<Map<String, Object>>();
    for (String line : Files.readAllLines(Path.of("rows.csv"))) {
      var row = new HashMap<String, Object>();
      for (String cell : line.split(",")) row.put(("c" + row.size()).intern(), CELL);
      if (!Ours.predict(row).equals(theirs(row))) throw new Error("they disagree");
      rows.add(row);
    }
    double[] least = {1e9, 1e9};
    for (int turn = 0; turn < 6000; turn++) {
      long start = System.nanoTime();
      run(rows, turn % 2 == 0);
      double each = (System.nanoTime() - start) / (double) rows.size();
      least[turn % 2] = Math.min(least[turn % 2], each);
    }
    System.out.println(least[0] + " " + least[1]);
  }
}
"""


def _slots(frame):
    """For each text column, the place of each word in the one-hot row; and that row's width."""
    cells = [(name, word) for name in frame for word in sorted(set(frame[name]))]
    return {c: {w: at for at, (n, w) in enumerate(cells) if n == c} for c in frame}, len(cells)


def _javascript(folder, model, tree, frame):
    model.compile(folder / "ours.mjs", verify=False)
    tables, encode = "", f"const input = [{', '.join(f'row.{name}' for name in frame)}];"
    if _is_text(frame):
        slots, width = _slots(frame)
        tables = "".join(f"const {c} = new Map({json.dumps([*slots[c].items()])});" for c in slots)
        encode = f"const input = {[0] * width};"
        encode += "".join(f"input[{name}.get(row.{name})] = 1;" for name in frame)
    race = _JAVASCRIPT.replace("SLOTS", tables).replace("ENCODE", encode)
    (folder / "race.mjs").write_text(race.replace("SCORE", m2cgen.export_to_javascript(tree)))
    return ["node", "race.mjs"]


def _java(folder, model, tree, frame):
    model.compile(folder / "Ours.java", verify=False)
    (folder / "Model.java").write_text(m2cgen.export_to_java(tree))
    numbers = ", ".join(f'(Double) row.get("{name}")' for name in frame)
    tables, encode, cell = "", f"double[] input = {{{numbers}}};", "Double.valueOf(cell)"
    if _is_text(frame):
        (slots, width), cell = _slots(frame), "cell"
        for name, own in slots.items():
            pairs = ", ".join(f'"{word}", {at}' for word, at in own.items())
            tables += f"static final Map<Object, Integer> {name} = new HashMap<>(Map.of({pairs}));"
        encode = f"double[] input = new double[{width}];"
        encode += "".join(f'input[{name}.get(row.get("{name}"))] = 1;' for name in frame)
    race = _JAVA.replace("SLOTS", tables).replace("ENCODE", encode).replace("CELL", cell)
    (folder / "Race.java").write_text(race)
    subprocess.run(["javac", "Race.java", "Ours.java", "Model.java"], cwd=folder, check=True)
    return ["java", "Race"]


def languages(folder):
    heading(*COLUMNS)
    for title, shape in TABLES.items():
        data = planted(50_000, depth=9, noise=0, **shape)
        frame = as_frame(data.x).round(3)
        pipeline = _fitted(frame, np.array(["no", "yes"])[data.y])
        model, rows = imported(pipeline), frame.sample(1_000, random_state=0)
        rows.to_json(folder / "rows.json", orient="records")
        rows.to_csv(folder / "rows.csv", index=False, header=False)
        for name, prepare in (("JavaScript", _javascript), ("Java", _java)):
            command = prepare(folder, model, pipeline["tree"], frame)
            ours, theirs = map(float, subprocess.check_output(command, cwd=folder).split())
            times = f"{ours:.0f} ns", "m2cgen with its encoding", f"{theirs:.0f} ns"
            row(f"{name}, a raw row: {title}", *times, f"{theirs / ours:.1f}×")


if __name__ == "__main__":
    describe_machine()
    with TemporaryDirectory() as scratch:
        languages(Path(scratch))
