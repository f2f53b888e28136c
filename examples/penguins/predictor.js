// id3gen checksum: d6cdc18b24aca756
// Rules fingerprint: 441ddc5942058e10
"use strict";

/** The prediction, the deciding rule's id and its confidence. Dates are ISO text. */
function explain(row) {
  const cells = FEATURES.map((feature) => read(feature, row));
  if ((cells[3] === null || cells[3] > 206.5)) {
    if ((cells[0] !== null && ["Biscoe"].includes(cells[0]))) {
      return { prediction: "Gentoo", rule: "R12", confidence: 1.0 };
    }
    if ((cells[0] !== null && ["Dream"].includes(cells[0]))) {
      if ((cells[2] !== null && cells[2] <= 18.95)) {
        return { prediction: "Adelie", rule: "R13", confidence: 1.0 };
      }
      if ((cells[2] !== null && cells[2] > 18.95)) {
        return { prediction: "Chinstrap", rule: "R14", confidence: 1.0 };
      }
      return { prediction: "Chinstrap", rule: "F3", confidence: 0.8333333333333334 };
    }
    if ((cells[0] !== null && ["Torgersen"].includes(cells[0]))) {
      return { prediction: "Adelie", rule: "R15", confidence: 1.0 };
    }
    return { prediction: "Gentoo", rule: "F4", confidence: 0.9389312977099237 };
  }
  if ((cells[1] !== null && cells[1] <= 42.35)) {
    if ((cells[2] !== null && cells[2] <= 16.65)) {
      if ((cells[1] !== null && cells[1] <= 40.05)) {
        return { prediction: "Adelie", rule: "R1", confidence: 1.0 };
      }
      return { prediction: "Chinstrap", rule: "R2", confidence: 1.0 };
    }
    if ((cells[2] !== null && cells[2] > 16.65)) {
      return { prediction: "Adelie", rule: "R3", confidence: 1.0 };
    }
    return { prediction: "Adelie", rule: "default", confidence: 0.4418604651162791 };
  }
  if ((cells[1] !== null && cells[1] > 42.35 && cells[1] <= 43.35)) {
    if ((cells[2] !== null && cells[2] <= 17.45)) {
      return { prediction: "Chinstrap", rule: "R4", confidence: 1.0 };
    }
    if ((cells[2] !== null && cells[2] > 17.45)) {
      return { prediction: "Adelie", rule: "R5", confidence: 1.0 };
    }
    return { prediction: "Adelie", rule: "default", confidence: 0.4418604651162791 };
  }
  if ((cells[1] !== null && cells[1] > 43.35)) {
    if ((cells[0] !== null && ["Biscoe"].includes(cells[0]))) {
      if ((cells[2] !== null && cells[2] <= 17.05)) {
        return { prediction: "Gentoo", rule: "R6", confidence: 1.0 };
      }
      if ((cells[2] !== null && cells[2] > 17.05)) {
        return { prediction: "Adelie", rule: "R7", confidence: 1.0 };
      }
      return { prediction: "Adelie", rule: "F1", confidence: 0.5 };
    }
    if ((cells[0] !== null && ["Dream"].includes(cells[0]))) {
      if ((cells[1] !== null && cells[1] > 44.65)) {
        return { prediction: "Chinstrap", rule: "R10", confidence: 1.0 };
      }
      if ((cells[2] !== null && cells[2] <= 19.05)) {
        return { prediction: "Chinstrap", rule: "R8", confidence: 1.0 };
      }
      if ((cells[2] !== null && cells[2] > 19.05)) {
        return { prediction: "Adelie", rule: "R9", confidence: 1.0 };
      }
      return { prediction: "Chinstrap", rule: "F2", confidence: 0.9206349206349206 };
    }
    if ((cells[0] !== null && ["Torgersen"].includes(cells[0]))) {
      return { prediction: "Adelie", rule: "R11", confidence: 1.0 };
    }
    return { prediction: "Chinstrap", rule: "F2", confidence: 0.9206349206349206 };
  }
  return { prediction: "Adelie", rule: "default", confidence: 0.4418604651162791 };
}

const predict = (row) => explain(row).prediction;

const FEATURES = [
  { name: "island", type: "text", exact: false, categories: new Map([["biscoe", "Biscoe"], ["dream", "Dream"], ["torgersen", "Torgersen"]]) },
  { name: "bill_length_mm", type: "number", exact: false, categories: new Map([]) },
  { name: "bill_depth_mm", type: "number", exact: false, categories: new Map([]) },
  { name: "flipper_length_mm", type: "number", exact: false, categories: new Map([]) },
];
const CAPITALS = new Map([["A", "a"], ["B", "b"], ["C", "c"], ["D", "d"], ["E", "e"], ["G", "g"], ["I", "i"], ["M", "m"], ["N", "n"], ["O", "o"], ["R", "r"], ["S", "s"], ["T", "t"]]);
const NUMBER = new RegExp("^([+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?)$");
const DATE = new RegExp("^([0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9]{2}:[0-9]{2}[0-9:.]*)?)$");

/** A cell in the form that the tests compare; null if it is missing. */
function read({ name, type, exact, categories }, row) {
  if (!Object.hasOwn(row, name)) throw new Error(`the row has no ${name}`);
  const cell = row[name];
  if (cell === null || cell === undefined || Number.isNaN(cell)) return null;
  const text = String(cell).replace(/^ +| +$/g, "");
  if (text === "") return null;
  if (type === "text") {
    const key = exact ? String(cell) : Array.from(text, (c) => CAPITALS.get(c) ?? c).join("");
    return categories.get(key) ?? "";
  }
  const word = text.toLowerCase();
  if (["", "na", "n/a", "nan", "?"].includes(word)) return null;
  if (type === "number" && (typeof cell !== "string" || NUMBER.test(text))) {
    if (!Number.isNaN(Number(cell))) return Number(cell);
  }
  if (type === "boolean" && ["true", "1", "1.0"].includes(word)) return true;
  if (type === "boolean" && ["false", "0", "0.0"].includes(word)) return false;
  const day = text.slice(0, 10);
  if (type === "date" && DATE.test(text) && new Date(day).toJSON()?.startsWith(day)) return day;
  throw new Error(`${name}: ${JSON.stringify(cell)} is not a ${type}`);
}

module.exports = { predict, explain };
