-- id3gen checksum: 3729b22ae242b97c
-- Rules fingerprint: 98d1a0a1c77cd050. Predicts species. Generated: edit the rules, not this file.
-- Dialect: sqlite. Form: expression.
-- In a list, '' and the words after it stand for missing cells.
-- Cells that may be held as text are parsed first: a word for missing becomes NULL,
-- and other text is an error, raised on purpose by a JSON path that is not valid.
(
  SELECT CASE
    -- R1 gives Gentoo (123 training rows, 100 percent right)
    WHEN (`flipper_length_mm` >= 207 OR `flipper_length_mm` IS NULL)
      AND coalesce(lower(trim(`island`)), '')
        IN ('biscoe', '', 'na', 'n/a', 'nan', 'null', 'none', '#n/a') THEN 'Gentoo'
    -- R2 gives Chinstrap (34 training rows, 97 percent right)
    WHEN `bill_length_mm` > 42.35 AND lower(trim(`sex`)) = 'female' THEN 'Chinstrap'
    -- R3 gives Chinstrap (34 training rows, 100 percent right)
    WHEN `bill_length_mm` > 46 THEN 'Chinstrap'
    -- default gives Adelie (153 training rows, 99 percent right)
    ELSE 'Adelie'
  END
  FROM (
    SELECT
      CASE
        WHEN `bill_length_mm` = CAST(`bill_length_mm` AS NUMERIC) THEN CAST(`bill_length_mm` AS REAL)
        WHEN lower(trim(`bill_length_mm`)) NOT IN ('', 'na', 'n/a', 'nan', '?')
          THEN json_extract('[]', 'bill_length_mm is not a number - ' || `bill_length_mm`)
      END AS `bill_length_mm`,
      CASE
        WHEN `flipper_length_mm` = CAST(`flipper_length_mm` AS NUMERIC) THEN CAST(`flipper_length_mm` AS REAL)
        WHEN lower(trim(`flipper_length_mm`)) NOT IN ('', 'na', 'n/a', 'nan', '?')
          THEN json_extract('[]', 'flipper_length_mm is not a number - ' || `flipper_length_mm`)
      END AS `flipper_length_mm`
  ) AS cell
)
