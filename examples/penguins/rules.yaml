# id3gen checksum: e1147198d0528955
# The first rule that matches a row decides it. Edit freely, then run `id3gen audit`.
# Unless its feature says otherwise, text matches in any case and without outer
# spaces, and NA, N/A, NaN, NULL, None and #N/A are missing, like an empty cell.
# In a number, date or boolean, NA, N/A, NaN and ? are missing, as is an empty cell.
format: 2
target:
  name: species
  type: text
  labels: [Adelie, Chinstrap, Gentoo]
features:
  island: {type: text, values: [Biscoe, Dream, Torgersen]}
  bill_length_mm: {type: number}
  bill_depth_mm: {type: number}
  flipper_length_mm: {type: number}
  body_mass_g: {type: number}
  sex: {type: text, values: [NA, female, male]}
rules:
  - id: R1
    if:
      flipper_length_mm: {at_least: 207, or_missing: true}
      island: {in: [Biscoe], or_missing: true}
    then: Gentoo
    stats: {support: 123, confidence: 1, lift: 2.774, counts: {Gentoo: 123}}
  - id: R2
    if:
      bill_length_mm: {above: 42.35}
      sex: female
    then: Chinstrap
    stats: {support: 34, confidence: 0.9706, lift: 4.91, counts: {Chinstrap: 33, Gentoo: 1}}
  - id: R3
    if:
      bill_length_mm: {above: 46}
    then: Chinstrap
    stats: {support: 34, confidence: 1, lift: 5.059, counts: {Chinstrap: 34}}
  - id: default
    then: Adelie
    stats: {support: 153, confidence: 0.9935, lift: 2.248, counts: {Adelie: 152, Chinstrap: 1}}
