# id3gen checksum: fc33452dfa4cad43
# The first rule that matches a row decides it. Edit freely, then run `id3gen audit`.
format: 1
target:
  name: status
  type: text
  labels: [bad, good]
features:
  home: {type: text, values: ["St John's", own, rent, été]}
  gene: {type: text, match: exact, values: [AA, Aa, aa]}
  income: {type: number}
  kids: {type: number}
  since: {type: date}
  insured: {type: boolean}
rules:
  - id: R1
    if:
      gene: {not: [aa]}
      since: {at_most: "2022-12-20"}
      home: rent
      income: {at_most: 19600.005, or_missing: true}
    then: bad
    stats: {support: 54, confidence: 0.9815, lift: 1.694, counts: {bad: 53, good: 1}}
  - id: R2
    if:
      gene: {not: [aa]}
      since: {at_most: "2022-12-20"}
      home: rent
      income: {above: 19600.005}
    then: good
    stats: {support: 54, confidence: 0.963, lift: 2.29, counts: {bad: 2, good: 52}}
  - id: R3
    if:
      gene: {not: [aa]}
      since: {at_most: "2022-12-20"}
      home: {not: [rent], or_missing: true}
    then: good
    stats: {support: 155, confidence: 0.9871, lift: 2.347, counts: {bad: 2, good: 153}}
  - id: R4
    if:
      gene: {not: [aa]}
      since: {above: "2022-12-20"}
      insured: true
      home: {in: ["St John's", own], or_missing: true}
    then: good
    stats: {support: 19, confidence: 1, lift: 2.378, counts: {good: 19}}
  - id: R5
    if:
      gene: {not: [aa]}
      since: {above: "2022-12-20"}
      insured: true
      home: rent
      income: {at_most: 20000.005, or_missing: true}
      kids: {at_most: 0.5}
    then: good
    stats: {support: 1, confidence: 1, lift: 2.378, counts: {good: 1}}
  - id: R6
    if:
      gene: {not: [aa]}
      since: {above: "2022-12-20"}
      insured: true
      home: rent
      income: {at_most: 20000.005, or_missing: true}
      kids: {above: 0.5}
    then: bad
    stats: {support: 14, confidence: 1, lift: 1.726, counts: {bad: 14}}
  - id: F1
    if:
      gene: {not: [aa]}
      since: {above: "2022-12-20"}
      insured: true
      home: rent
      income: {at_most: 20000.005, or_missing: true}
    then: bad
    fallback: true
    stats: {support: 0, confidence: 0.9333, lift: 1.611, counts: {bad: 14, good: 1}}
  - id: R7
    if:
      gene: {not: [aa]}
      since: {above: "2022-12-20"}
      insured: true
      home: rent
      income: {above: 20000.005}
    then: good
    stats: {support: 4, confidence: 1, lift: 2.378, counts: {good: 4}}
  - id: R8
    if:
      gene: {not: [aa]}
      since: {above: "2022-12-20", at_most: "2023-07-03"}
      insured: true
      home: été
    then: bad
    stats: {support: 1, confidence: 1, lift: 1.726, counts: {bad: 1}}
  - id: R9
    if:
      gene: {not: [aa]}
      since: {above: "2023-07-03"}
      insured: true
      home: été
    then: good
    stats: {support: 2, confidence: 1, lift: 2.378, counts: {good: 2}}
  - id: R10
    if:
      gene: {not: [aa]}
      since: {above: "2022-12-20"}
      insured: {in: [false], or_missing: true}
    then: bad
    stats: {support: 77, confidence: 0.9351, lift: 1.614, counts: {bad: 72, good: 5}}
  - id: F2
    if:
      gene: {not: [aa]}
    then: good
    fallback: true
    stats: {support: 0, confidence: 0.622, lift: 1.479, counts: {bad: 144, good: 237}}
  - id: R11
    if:
      gene: aa
    then: bad
    stats: {support: 204, confidence: 0.9559, lift: 1.65, counts: {bad: 195, good: 9}}
  - id: default
    then: bad
    stats: {support: 0, confidence: 0.5795, lift: 1, counts: {bad: 339, good: 246}}
