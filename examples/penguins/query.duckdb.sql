-- id3gen checksum: 38834cc967743d27
-- Rules fingerprint: 98d1a0a1c77cd050. Predicts species. Generated: edit the rules, not this file.
-- Dialect: duckdb. Form: query. Table: penguins.
-- NaN is missing. isnan() also refuses other types, and ::DOUBLE keeps a threshold exact.
-- Letter case and outer spaces are ignored. encode() drops any collation.
-- In a list, '' and the words after it stand for missing cells.

WITH id3gen_decided AS (
  SELECT CASE
    -- R1 gives Gentoo (123 training rows, 100 percent right)
    WHEN ("flipper_length_mm" >= 207 OR "flipper_length_mm" IS NULL
        OR isnan("flipper_length_mm"))
      AND coalesce(lower(trim(encode("island")::TEXT)), '')
        IN ('biscoe', '', 'na', 'n/a', 'nan', 'null', 'none', '#n/a')
      THEN ('Gentoo', 'R1', 123::DOUBLE / 123)
    -- R2 gives Chinstrap (34 training rows, 97 percent right)
    WHEN "bill_length_mm" > 42.35::DOUBLE AND NOT isnan("bill_length_mm")
      AND lower(trim(encode("sex")::TEXT)) = 'female'
      THEN ('Chinstrap', 'R2', 33::DOUBLE / 34)
    -- R3 gives Chinstrap (34 training rows, 100 percent right)
    WHEN "bill_length_mm" > 46 AND NOT isnan("bill_length_mm")
      THEN ('Chinstrap', 'R3', 34::DOUBLE / 34)
    -- default gives Adelie (153 training rows, 99 percent right)
    ELSE ('Adelie', 'default', 152::DOUBLE / 153)
  END AS id3gen_outcome, *
  FROM "penguins" AS source
)
SELECT id3gen_decided.* EXCLUDE (id3gen_outcome),
  id3gen_outcome[1] AS "prediction",
  id3gen_outcome[2] AS "rule",
  id3gen_outcome[3] AS "confidence"
FROM id3gen_decided
-- Changes no row. It fails as ambiguous if the table has these names; then compile with --prefix.
JOIN (VALUES (1, 1, 1)) AS id3gen_added ("prediction", "rule", "confidence")
  ON 1 IN ("prediction", "rule", "confidence")
