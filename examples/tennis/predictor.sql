-- id3gen checksum: 3b8802cf334fdbb5
-- Rules fingerprint: 5a0c5b2104cf67bd. Predicts Decision. Generated: edit the rules, not this file.
-- Dialect: sqlite. Form: expression.
CASE
  -- R1 gives Yes (4 training rows, 100 percent right)
  WHEN trim(`Outlook`) COLLATE NOCASE = 'overcast' THEN 'Yes'
  -- R2 gives No (2 training rows, 100 percent right)
  WHEN trim(`Outlook`) COLLATE NOCASE = 'rain'
    AND trim(`Wind`) COLLATE NOCASE = 'strong' THEN 'No'
  -- R3 gives Yes (3 training rows, 100 percent right)
  WHEN trim(`Outlook`) COLLATE NOCASE = 'rain'
    AND trim(`Wind`) COLLATE NOCASE = 'weak' THEN 'Yes'
  -- R4 gives No (3 training rows, 100 percent right)
  WHEN trim(`Outlook`) COLLATE NOCASE = 'sunny'
    AND trim(`Humidity`) COLLATE NOCASE = 'high' THEN 'No'
  -- R5 gives Yes (2 training rows, 100 percent right)
  WHEN trim(`Outlook`) COLLATE NOCASE = 'sunny'
    AND trim(`Humidity`) COLLATE NOCASE = 'normal' THEN 'Yes'
  -- F1 gives No (fallback, 60 percent right)
  WHEN trim(`Outlook`) COLLATE NOCASE = 'sunny' THEN 'No'
  -- default gives Yes (0 training rows, 64 percent right)
  ELSE 'Yes'
END
