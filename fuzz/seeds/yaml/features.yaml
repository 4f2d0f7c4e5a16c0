# A comment.
base: &base {rack: 012, on: yes, size: 12.10}
merged:
  <<: *base
  text: |+
    kept

  folded: >-
    a
    b
list:
- ? key
  : !!str 1
- 'it''s'
- "\u00e9\t"
---
- ~
