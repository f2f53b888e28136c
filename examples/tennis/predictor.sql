-- id3gen checksum: a0bcd7661fdf5991
-- Rules fingerprint: 5a0c5b2104cf67bd. Predicts Decision. Generated: edit the rules, not this file.
-- Dialect: sqlite. Form: expression.
CASE
  -- R1 gives Yes (4 training rows, 100 percent right)
  WHEN lower(trim(`Outlook`)) = 'overcast' THEN 'Yes'
  -- R2 gives No (2 training rows, 100 percent right)
  WHEN lower(trim(`Outlook`)) = 'rain' AND lower(trim(`Wind`)) = 'strong' THEN 'No'
  -- R3 gives Yes (3 training rows, 100 percent right)
  WHEN lower(trim(`Outlook`)) = 'rain' AND lower(trim(`Wind`)) = 'weak' THEN 'Yes'
  -- R4 gives No (3 training rows, 100 percent right)
  WHEN lower(trim(`Outlook`)) = 'sunny' AND lower(trim(`Humidity`)) = 'high' THEN 'No'
  -- R5 gives Yes (2 training rows, 100 percent right)
  WHEN lower(trim(`Outlook`)) = 'sunny' AND lower(trim(`Humidity`)) = 'normal' THEN 'Yes'
  -- F1 gives No (fallback, 60 percent right)
  WHEN lower(trim(`Outlook`)) = 'sunny' THEN 'No'
  -- default gives Yes (0 training rows, 64 percent right)
  ELSE 'Yes'
END
