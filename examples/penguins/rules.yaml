# id3gen checksum: 803b669b3fc1ce83
# The first rule that matches a row decides it. Edit freely, then run `id3gen audit`.
format: 1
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
      flipper_length_mm: {at_most: 206.5}
      bill_length_mm: {at_most: 40.05}
      bill_depth_mm: {at_most: 16.65}
    then: Adelie
    stats: {support: 10, confidence: 1, lift: 2.263, counts: {Adelie: 10}}
  - id: R2
    if:
      flipper_length_mm: {at_most: 206.5}
      bill_length_mm: {above: 40.05, at_most: 42.35}
      bill_depth_mm: {at_most: 16.65}
    then: Chinstrap
    stats: {support: 1, confidence: 1, lift: 5.059, counts: {Chinstrap: 1}}
  - id: R3
    if:
      flipper_length_mm: {at_most: 206.5}
      bill_length_mm: {at_most: 42.35}
      bill_depth_mm: {above: 16.65}
    then: Adelie
    stats: {support: 128, confidence: 1, lift: 2.263, counts: {Adelie: 128}}
  - id: R4
    if:
      flipper_length_mm: {at_most: 206.5}
      bill_length_mm: {above: 42.35, at_most: 43.35}
      bill_depth_mm: {at_most: 17.45}
    then: Chinstrap
    stats: {support: 4, confidence: 1, lift: 5.059, counts: {Chinstrap: 4}}
  - id: R5
    if:
      flipper_length_mm: {at_most: 206.5}
      bill_length_mm: {above: 42.35, at_most: 43.35}
      bill_depth_mm: {above: 17.45}
    then: Adelie
    stats: {support: 7, confidence: 1, lift: 2.263, counts: {Adelie: 7}}
  - id: R6
    if:
      flipper_length_mm: {at_most: 206.5}
      bill_length_mm: {above: 43.35}
      island: Biscoe
      bill_depth_mm: {at_most: 17.05}
    then: Gentoo
    stats: {support: 1, confidence: 1, lift: 2.774, counts: {Gentoo: 1}}
  - id: R7
    if:
      flipper_length_mm: {at_most: 206.5}
      bill_length_mm: {above: 43.35}
      island: Biscoe
      bill_depth_mm: {above: 17.05}
    then: Adelie
    stats: {support: 1, confidence: 1, lift: 2.263, counts: {Adelie: 1}}
  - id: F1
    if:
      flipper_length_mm: {at_most: 206.5}
      bill_length_mm: {above: 43.35}
      island: Biscoe
    then: Adelie
    fallback: true
    stats: {support: 0, confidence: 0.5, lift: 1.132, counts: {Adelie: 1, Gentoo: 1}}
  - id: R8
    if:
      flipper_length_mm: {at_most: 206.5}
      bill_length_mm: {above: 43.35, at_most: 44.65}
      island: Dream
      bill_depth_mm: {at_most: 19.05}
    then: Chinstrap
    stats: {support: 1, confidence: 1, lift: 5.059, counts: {Chinstrap: 1}}
  - id: R9
    if:
      flipper_length_mm: {at_most: 206.5}
      bill_length_mm: {above: 43.35, at_most: 44.65}
      island: Dream
      bill_depth_mm: {above: 19.05}
    then: Adelie
    stats: {support: 1, confidence: 1, lift: 2.263, counts: {Adelie: 1}}
  - id: R10
    if:
      flipper_length_mm: {at_most: 206.5}
      bill_length_mm: {above: 44.65}
      island: Dream
    then: Chinstrap
    stats: {support: 57, confidence: 1, lift: 5.059, counts: {Chinstrap: 57}}
  - id: R11
    if:
      flipper_length_mm: {at_most: 206.5}
      bill_length_mm: {above: 43.35}
      island: Torgersen
    then: Adelie
    stats: {support: 2, confidence: 1, lift: 2.263, counts: {Adelie: 2}}
  - id: F2
    if:
      flipper_length_mm: {at_most: 206.5}
      bill_length_mm: {above: 43.35}
    then: Chinstrap
    fallback: true
    stats: {support: 0, confidence: 0.9206, lift: 4.657, counts: {Adelie: 4, Chinstrap: 58, Gentoo: 1}}
  - id: R12
    if:
      flipper_length_mm: {above: 206.5, or_missing: true}
      island: Biscoe
    then: Gentoo
    stats: {support: 123, confidence: 1, lift: 2.774, counts: {Gentoo: 123}}
  - id: R13
    if:
      flipper_length_mm: {above: 206.5, or_missing: true}
      island: Dream
      bill_depth_mm: {at_most: 18.95}
    then: Adelie
    stats: {support: 1, confidence: 1, lift: 2.263, counts: {Adelie: 1}}
  - id: R14
    if:
      flipper_length_mm: {above: 206.5, or_missing: true}
      island: Dream
      bill_depth_mm: {above: 18.95}
    then: Chinstrap
    stats: {support: 5, confidence: 1, lift: 5.059, counts: {Chinstrap: 5}}
  - id: F3
    if:
      flipper_length_mm: {above: 206.5, or_missing: true}
      island: Dream
    then: Chinstrap
    fallback: true
    stats: {support: 0, confidence: 0.8333, lift: 4.216, counts: {Adelie: 1, Chinstrap: 5}}
  - id: R15
    if:
      flipper_length_mm: {above: 206.5, or_missing: true}
      island: Torgersen
    then: Adelie
    stats: {support: 2, confidence: 1, lift: 2.263, counts: {Adelie: 2}}
  - id: F4
    if:
      flipper_length_mm: {above: 206.5, or_missing: true}
    then: Gentoo
    fallback: true
    stats: {support: 0, confidence: 0.9389, lift: 2.605, counts: {Adelie: 3, Chinstrap: 5, Gentoo: 123}}
  - id: default
    then: Adelie
    stats: {support: 0, confidence: 0.4419, lift: 1, counts: {Adelie: 152, Chinstrap: 68, Gentoo: 124}}
